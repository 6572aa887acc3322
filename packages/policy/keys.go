package policy

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Keys are those keys of one object that belong to doors. A [Field] reads and sets one.
type Keys map[string]jsontext.Value

// Place is an object in which a door may have keys.
type Place int

// The places.
const (
	InGrants  Place = iota // the top of level 3, a fragment or a layer
	InFiles                // "files"
	InNetwork              // "network"
	InBlanks               // a sentence, and the blanks of level 4
	InBudget               // a sentence's "budget", and the blanks of level 4; the value is a cap
	InOutput               // a profile's "output"
	InPreset               // an agent's preset
)

// Key describes one key of a door. [Field.Key] makes it.
type Key struct {
	Place Place
	Name  string
	Type  reflect.Type
	// Fills is the key at the top of level 3 that a blank goes into.
	Fills string
	// Whole is the depth at which an object means nothing in pieces, so that a report
	// shows it as one term: 1 for the key's own value, 2 for its members, 0 for none.
	Whole int

	normalise func(jsontext.Value) (jsontext.Value, error)
	check     func(c *Checker, at string, keys Keys)
}

// Field is a door's key whose value is a T. The zero T stands for an absent key.
type Field[T any] struct {
	Place Place
	Name  string
	// Check is given each value that is not zero.
	Check func(c *Checker, at string, value T)
	// Fills and Whole are as in a [Key].
	Fills string
	Whole int
}

// Get returns the key's value in an object of a valid document.
func (f Field[T]) Get(keys Keys) (value T) {
	if text := keys[f.Name]; text != nil {
		_ = json.Unmarshal(text, &value) // the document's check has decoded it
	}
	return value
}

// Set replaces keys by a copy that has the value. Documents share their maps.
func (f Field[T]) Set(keys *Keys, value T) {
	changed := Keys{}
	maps.Copy(changed, *keys)
	delete(changed, f.Name)
	if !reflect.ValueOf(&value).Elem().IsZero() {
		text, err := json.Marshal(value, json.Deterministic(true))
		if err != nil {
			text = jsontext.Value{} // which the document's check refuses
		}
		changed[f.Name] = text
	}
	if len(changed) == 0 {
		changed = nil
	}
	*keys = changed
}

// Key returns the field for a [Definition].
func (f Field[T]) Key() Key {
	return Key{
		Place: f.Place, Name: f.Name, Type: reflect.TypeFor[T](), Fills: f.Fills, Whole: f.Whole,
		normalise: func(text jsontext.Value) (jsontext.Value, error) {
			if len(text) == 0 {
				return nil, Errorf("", "has text that is not UTF-8")
			}
			var value T
			var keys Keys
			err := unmarshal(text, &value)
			f.Set(&keys, value)
			return keys[f.Name], err
		},
		check: func(c *Checker, at string, keys Keys) {
			if f.Check != nil {
				f.Check(c, at, f.Get(keys))
			}
		},
	}
}

// Keys returns every door's keys in some places.
func (all Vocabularies) Keys(places ...Place) (keys []Key) {
	for _, v := range all {
		for _, key := range v.Definition().Keys {
			if slices.Contains(places, key.Place) {
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// places says which of the doors' keys stand in each type that has [Keys].
var places = map[reflect.Type][]Place{
	reflect.TypeFor[Grants](): {InGrants}, reflect.TypeFor[Files](): {InFiles}, reflect.TypeFor[Network](): {InNetwork},
	reflect.TypeFor[Sentence](): {InBlanks}, reflect.TypeFor[Budget](): {InBudget}, reflect.TypeFor[Blanks](): {InBlanks, InBudget},
	reflect.TypeFor[OutputUse](): {InOutput}, reflect.TypeFor[Preset](): {InPreset},
}

// Member is one key of an object in a document.
type Member struct {
	Key
	// Owner is the struct that declares the key or, for a door's, has its place.
	Owner    reflect.Type
	Optional bool
}

// Members returns the keys of a struct, with those of the structs that it embeds and those of the doors.
func (all Vocabularies) Members(t reflect.Type) (members []Member) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			members = append(members, all.Members(field.Type)...)
		} else if name != "" && name != "-" {
			members = append(members, Member{Key{Name: name, Type: field.Type}, t, options != ""})
		}
	}
	for _, key := range all.Keys(places[t]...) {
		members = append(members, Member{key, t, true})
	}
	return members
}

func (all Vocabularies) keysOf(t reflect.Type) (names []string) {
	for _, member := range all.Members(t) {
		names = append(names, member.Name)
	}
	return names
}

// decodeKeys refuses a key of an object of type Owner that no door has, or whose value
// has the wrong form. It rewrites the others as their types would, without what is zero,
// so that how a key was spelt changes no hash of a lower level.
func decodeKeys[Owner any](c *Checker, at string, keys *Keys) {
	if len(c.doors) == 0 || *keys == nil {
		return
	}
	known, normal := c.doors.Members(reflect.TypeFor[Owner]()), Keys{}
	for _, name := range slices.Sorted(maps.Keys(*keys)) {
		at := jsontext.Pointer(at).AppendToken(name)
		i := slices.IndexFunc(known, func(m Member) bool { return m.Name == name && m.normalise != nil })
		if i < 0 {
			c.malformed("", unknownKey(at, c.doors.keysOf(reflect.TypeFor[Owner]())))
		} else if text, err := known[i].normalise((*keys)[name]); err != nil {
			c.malformed(string(at), err)
		} else if text != nil {
			normal[name] = text
		}
	}
	if len(normal) == 0 {
		normal = nil
	}
	if c.form == nil && !reflect.DeepEqual(normal, *keys) { // what documents share is normal already
		*keys = normal
	}
}

func (c *Checker) keys(at string, keys Keys, places ...Place) {
	for _, key := range c.doors.Keys(places...) {
		if keys[key.Name] != nil {
			key.check(c, at+"/"+key.Name, keys)
		}
	}
}
