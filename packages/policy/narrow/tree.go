package narrow

// Tree finds values by keys that are lists of words, at the cost of the key's
// length and of what is found. The zero value is empty.
type Tree[T any] struct {
	values []T
	next   map[string]*Tree[T]
	// order has next's values as they were added, so that results are deterministic.
	order []*Tree[T]
}

func (t *Tree[T]) at(key []string) *Tree[T] {
	for _, word := range key {
		if t.next[word] == nil {
			if t.next == nil {
				t.next = map[string]*Tree[T]{}
			}
			t.next[word] = new(Tree[T])
			t.order = append(t.order, t.next[word])
		}
		t = t.next[word]
	}
	return t
}

// Add puts a value at a key.
func (t *Tree[T]) Add(key []string, value T) {
	t = t.at(key)
	t.values = append(t.values, value)
}

// First returns the first value at a key, which is value if there was none.
func (t *Tree[T]) First(key []string, value T) T {
	t = t.at(key)
	if t.values == nil {
		t.values = []T{value}
	}
	return t.values[0]
}

// AnyWord in a key matches every word.
const AnyWord = "\x00*"

// Above returns the values whose key is a prefix of key, or key itself.
func (t *Tree[T]) Above(key []string) (found []T) {
	if t == nil {
		return nil
	}
	found = append(found, t.values...)
	if len(key) == 0 {
		return found
	}
	if key[0] != AnyWord {
		found = append(found, t.next[AnyWord].Above(key[1:])...)
	}
	return append(found, t.next[key[0]].Above(key[1:])...)
}

// Related returns the values whose key could be a prefix of key, or have key as one.
func (t *Tree[T]) Related(key []string) (found []T) {
	if t == nil {
		return nil
	}
	found = append(found, t.values...)
	if len(key) > 0 && key[0] != AnyWord {
		return append(append(found, t.next[AnyWord].Related(key[1:])...), t.next[key[0]].Related(key[1:])...)
	}
	for _, next := range t.order {
		found = append(found, next.Related(key[min(1, len(key)):])...)
	}
	return found
}
