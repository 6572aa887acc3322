package redact

import (
	"encoding/binary"
	"iter"
	"net/http"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

const (
	// maxRedacted bounds one request, where each secret found costs as in a table.
	maxRedacted = maxKept / 2
	// minKnown is the length from which a value is looked for by itself. A shorter one is met by chance,
	// unless it [looksChosen].
	minKnown = 16
	// maxCompared bounds the bytes that one request compares with known values, where each place costs overhead too.
	maxCompared = 1 << 30
	// maxTried bounds the places in one request that begin as a secret does.
	maxTried = 1 << 17
)

var (
	errTooMany       = wire.Reject(http.StatusRequestEntityTooLarge, "the request has more than the %d MiB of secrets that the llm door replaces, counting %d bytes more for each", maxRedacted>>20, overhead)
	errTooManyStarts = wire.Reject(http.StatusRequestEntityTooLarge, "the request has more than %d places that begin as a secret does", maxTried)
	errTooAlike      = wire.Reject(http.StatusRequestEntityTooLarge, "the request has too much text that ends as one of its secrets does")
)

// Redactor redacts the texts of one request, in the order of the conversation. A
// value that it has met is replaced in later texts too, and never in earlier ones,
// so a new turn changes nothing that the provider has cached or signed.
type Redactor struct {
	// New counts the secrets that the table did not have.
	New int

	table                 *Table
	cost, compared, tried int
	known                 map[string]bool
	// lengths has those of the known values, by their last eight bytes.
	lengths map[uint64][]int
}

// Redactor starts a request.
func (t *Table) Redactor() *Redactor {
	r := &Redactor{table: t, known: map[string]bool{}, lengths: map[uint64][]int{}}
	t.mu.Lock()
	defer t.mu.Unlock()
	for value := range t.restored {
		r.learn(value)
	}
	return r
}

// Redact returns text with stand-ins, or its argument if it has no secret. What
// already looks like a stand-in gets one of its own, and so comes back as it was.
func (r *Redactor) Redact(text []byte) ([]byte, error) {
	var found []secrets.Value
	add := func(v secrets.Value) bool {
		found, r.cost = append(found, v), r.cost+v.End-v.Begin+overhead
		return r.cost <= maxRedacted
	}
	mayTry := func() bool {
		r.tried++
		return r.tried <= maxTried
	}
	for _, values := range []iter.Seq[secrets.Value]{secrets.Values(text, mayTry), urlPasswords(text)} {
		for v := range values {
			if !add(v) {
				return nil, errTooMany
			}
			r.learn(string(text[v.Begin:v.End]))
		}
	}
	if r.tried > maxTried {
		return nil, errTooManyStarts
	}
	for done := 0; ; {
		at, end := Find(text[done:])
		if at < 0 {
			break
		} else if !add(secrets.Value{Begin: done + at, End: done + end, Secret: -1}) {
			return nil, errTooMany
		}
		done += end
	}
	if err := r.findKnown(text, found, add); err != nil {
		return nil, err
	} else if found == nil {
		return text, nil
	}
	return r.replace(text, found)
}

// replace gives values that overlap one stand-in. That takes in the digits after
// them too, which would make it look miscopied.
func (r *Redactor) replace(text []byte, found []secrets.Value) ([]byte, error) {
	slices.SortStableFunc(found, func(a, b secrets.Value) int { return a.Begin - b.Begin })
	out, done, counted := make([]byte, 0, len(text)+len(found)*size), 0, -1
	for len(found) > 0 {
		v := found[0]
		for ; len(found) > 0 && found[0].Begin < v.End; found = found[1:] {
			end := max(v.End, found[0].End)
			v.End = afterDigits(text, end)
			r.cost += v.End - end
		}
		if r.cost > maxRedacted {
			return nil, errTooMany
		}
		standIn, isNew := r.table.add(text[v.Begin:v.End])
		if isNew && v.Secret > counted {
			r.New, counted = r.New+1, v.Secret
		}
		out, done = append(append(out, text[done:v.Begin]...), standIn...), v.End
	}
	return append(out, text[done:]...), nil
}

func (r *Redactor) learn(value string) {
	if len(value) < minKnown && !looksChosen([]byte(value)) {
		return
	}
	r.known[value] = true
	key := binary.LittleEndian.Uint64([]byte(value[len(value)-8:]))
	if !slices.Contains(r.lengths[key], len(value)) {
		r.lengths[key] = append(r.lengths[key], len(value))
	}
}

// findKnown adds each known value in text that the detector has not found there.
func (r *Redactor) findKnown(text []byte, detected []secrets.Value, add func(secrets.Value) bool) error {
	if len(r.known) == 0 {
		return nil
	}
	ends := make(map[int]int, len(detected))
	for _, v := range detected {
		ends[v.End] = v.End - v.Begin
	}
	for end := 8; end <= len(text); end++ {
		for _, length := range r.lengths[binary.LittleEndian.Uint64(text[end-8:])] {
			r.compared += overhead
			if length <= end && length > ends[end] {
				r.compared += length
				if r.known[string(text[end-length:end])] && !add(secrets.Value{Begin: end - length, End: end, Secret: -1}) {
					return errTooMany
				}
			}
			if r.compared > maxCompared {
				return errTooAlike
			}
		}
	}
	return nil
}
