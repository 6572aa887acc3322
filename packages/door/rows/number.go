package rows

import (
	"bytes"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Numbers are exact. These bound the work that one can cause.
const (
	maxDigits   = 64
	maxExponent = 64
)

// checkRange bounds a number in each record.
func checkRange(b policy.Range, effect Effect, f *Facts) error {
	numbers, err := f.numbers(effect, b.Field)
	for _, n := range numbers {
		if b.Min != nil && n.Cmp(big.NewRat(*b.Min, 1)) < 0 {
			return refuse("%s is below %d", b.Field, *b.Min)
		}
		if b.Max != nil && n.Cmp(big.NewRat(*b.Max, 1)) > 0 {
			return refuse("%s is above %d", b.Field, *b.Max)
		}
	}
	return err
}

// numbers returns a field of each record. The field is a key, or a JSON Pointer
// through objects if it starts with "/".
func (f *Facts) numbers(effect Effect, field string) ([]*big.Rat, error) {
	records, err := f.records(effect)
	if err != nil {
		return nil, err
	}
	pointer := jsontext.Pointer(field)
	if !strings.HasPrefix(field, "/") {
		pointer = jsontext.Pointer("").AppendToken(field)
	}
	numbers := make([]*big.Rat, len(records))
	for i, value := range records {
		for key := range pointer.Tokens() {
			value = member(value, key)
		}
		numbers[i] = exact(value)
		if numbers[i] == nil {
			return nil, refuse("each record needs one plain number in %s", field)
		}
	}
	return numbers, nil
}

// member returns nil if the key is missing, or if another differs from it only in
// case, which some readers would take in its place.
func member(object jsontext.Value, key string) jsontext.Value {
	var members map[string]jsontext.Value
	if json.Unmarshal(object, &members) != nil {
		return nil
	}
	for name := range members {
		if name != key && strings.EqualFold(name, key) {
			return nil
		}
	}
	return members[key]
}

func exact(value jsontext.Value) *big.Rat {
	if value.Kind() != '0' || len(value) > maxDigits {
		return nil
	}
	if e := bytes.IndexAny(value, "eE"); e >= 0 {
		if exponent, err := strconv.Atoi(string(value[e+1:])); err != nil || exponent > maxExponent || exponent < -maxExponent {
			return nil
		}
	}
	n, _ := new(big.Rat).SetString(string(value))
	return n
}
