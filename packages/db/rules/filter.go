package dbrules

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Comparison is how a [Test] compares a column.
type Comparison string

// The comparisons. As in SQL, a column that is NULL passes only [IsNull].
const (
	Equal       Comparison = "eq"
	NotEqual    Comparison = "ne"
	Less        Comparison = "lt"
	LessOrEqual Comparison = "lte"
	More        Comparison = "gt"
	MoreOrEqual Comparison = "gte"
	In          Comparison = "in"
	NotIn       Comparison = "not_in"
	Contains    Comparison = "contains"
	IsNull      Comparison = "null"
	IsNotNull   Comparison = "not_null"
)

// Operator returns the comparison in SQL, or "" for [Contains], which has no standard one.
func (c Comparison) Operator() string {
	return map[Comparison]string{
		Equal: "=", NotEqual: "<>", Less: "<", LessOrEqual: "<=", More: ">", MoreOrEqual: ">=",
		In: "IN", NotIn: "NOT IN", IsNull: "IS NULL", IsNotNull: "IS NOT NULL",
	}[c]
}

// Test is one condition on a column of a record.
type Test struct {
	Column string
	Is     Comparison
	// Values are numbers, texts, booleans, or bytes as {"base64": ...}.
	Values []jsontext.Value
}

// maxFilterValues keeps a statement within what every engine can bind.
const maxFilterValues = 1000

// ParseFilter reads the records of a row, or the where of a request to the db door:
// {"status": "paid", "total": {"lte": 100}}. A record must pass every test. An
// error quotes no value.
func ParseFilter(text jsontext.Value) (tests []Test, _ error) {
	var columns map[string]jsontext.Value
	if json.Unmarshal(text, &columns) != nil || len(columns) == 0 {
		return nil, errors.New(`must name a column, as in {"id": 7}`)
	}
	values := 0
	for _, column := range slices.Sorted(maps.Keys(columns)) {
		written := map[Comparison]jsontext.Value{}
		if value := columns[column]; value.Kind() != '{' || isScalar(value) {
			written[Equal] = value
		} else if json.Unmarshal(value, &written) != nil || len(written) == 0 {
			return nil, fmt.Errorf("has no comparison for %q", policy.Clip(column))
		}
		for _, is := range slices.Sorted(maps.Keys(written)) {
			test, err := parseTest(Test{Column: column, Is: is}, written[is])
			if err != nil {
				return nil, fmt.Errorf("cannot compare %q: %w", policy.Clip(column), err)
			}
			values += max(len(test.Values), 1)
			if values > maxFilterValues {
				return nil, fmt.Errorf("has more than %d values", maxFilterValues)
			}
			tests = append(tests, test)
		}
	}
	return tests, nil
}

func parseTest(t Test, value jsontext.Value) (Test, error) {
	switch kind := value.Kind(); {
	case t.Is == IsNull && kind == 't', t.Is == Equal && kind == 'n':
		t.Is = IsNull
	case t.Is == IsNull && kind == 'f', t.Is == NotEqual && kind == 'n':
		t.Is = IsNotNull
	case t.Is == IsNull:
		return t, errors.New(`"null" takes true or false`)
	case t.Is == In || t.Is == NotIn:
		if json.Unmarshal(value, &t.Values) != nil || len(t.Values) == 0 {
			return t, fmt.Errorf("%q takes a list of one value or more", t.Is)
		}
	case t.Is == Contains && kind != '"':
		return t, errors.New(`"contains" takes text`)
	case t.Is == IsNotNull, t.Is != Contains && t.Is.Operator() == "":
		return t, fmt.Errorf("%q is not one of eq, ne, lt, lte, gt, gte, in, not_in, contains, null", policy.Clip(string(t.Is)))
	default:
		t.Values = []jsontext.Value{value}
	}
	if slices.ContainsFunc(t.Values, func(v jsontext.Value) bool { return !isScalar(v) }) {
		return t, errors.New(`a value is a number, text, true, false or {"base64": ...}`)
	}
	return t, nil
}

func isScalar(value jsontext.Value) bool {
	_, isBytes := BytesOf(value)
	return isBytes || slices.Contains([]jsontext.Kind{'"', '0', 't', 'f'}, value.Kind())
}

// BytesOf reads {"base64": ...}.
func BytesOf(value jsontext.Value) (data []byte, ok bool) {
	var wrapped struct {
		Bytes *[]byte `json:"base64"`
	}
	if value.Kind() != '{' || json.Unmarshal(value, &wrapped, json.RejectUnknownMembers(true)) != nil || wrapped.Bytes == nil {
		return nil, false
	}
	return *wrapped.Bytes, true
}
