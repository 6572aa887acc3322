package dbdoor

import (
	"cmp"
	"encoding/base64"
	"math/big"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// Kind is the type of a column or a value.
type Kind string

// The kinds.
const (
	Null    Kind = ""
	Integer Kind = "integer"
	Decimal Kind = "decimal"
	Float   Kind = "float"
	Text    Kind = "text"
	Bytes   Kind = "bytes"
	Boolean Kind = "boolean"
	// Formatted is a column of another type, such as a date, which is written as text.
	Formatted Kind = "formatted"
	// Document is like Formatted, but has no order of its own, so it compares as text.
	Document Kind = "document"
	// Any is a column that holds values of every kind.
	Any Kind = "any"
)

// Value is an exact value. The zero value is NULL.
type Value struct {
	Kind Kind
	// Text is a number's digits, "true" or "false", or the text or bytes themselves.
	Text string
}

func integer(n int64) Value { return Value{Integer, strconv.FormatInt(n, 10)} }

// These bound the work that one number can cause.
const (
	maxDigits   = 1000
	maxExponent = 1000
)

// Number returns the value of a number, or nil for anything else, infinities included.
func (v Value) Number() *big.Rat {
	if v.Kind != Integer && v.Kind != Decimal && v.Kind != Float {
		return nil
	}
	return number(v.Text)
}

func number(text string) *big.Rat {
	if len(text) > maxDigits || strings.Trim(text, "0123456789+-.eE") != "" {
		return nil
	}
	if _, after, has := strings.Cut(strings.ToLower(text), "e"); has {
		if exponent, err := strconv.Atoi(after); err != nil || exponent > maxExponent || exponent < -maxExponent {
			return nil
		}
	}
	n, _ := new(big.Rat).SetString(text)
	return n
}

// valueFor reads a value for a column, and converts nothing: "7" is no integer, and 7 no text.
func valueFor(c *Column, written jsontext.Value) (Value, error) {
	var v Value
	switch written.Kind() {
	case 'n':
		return v, nil
	case 't', 'f':
		v = Value{Boolean, string(written)}
	case '"':
		v.Kind = Text
		if json.Unmarshal(written, &v.Text) != nil || strings.ContainsRune(v.Text, 0) {
			return v, badRequest("the text for %s has a NUL character", c.Name)
		}
	case '0':
		return numberFor(c, string(written))
	default:
		data, ok := dbrules.BytesOf(written)
		v = (Value{Bytes, string(data)})
		if !ok {
			return v, wrongType(c)
		}
	}
	if v.Kind != c.Kind && c.Kind != Any && (v.Kind != Text || c.Kind != Formatted && c.Kind != Document) {
		return v, wrongType(c)
	}
	return v, nil
}

func numberFor(c *Column, digits string) (Value, error) {
	n := number(digits)
	switch {
	case n == nil:
		return Value{}, badRequest("the number for %s has more than %d digits, or an exponent beyond that", c.Name, maxDigits)
	case c.Kind == Float:
		return Value{Float, digits}, nil
	case n.IsInt() && n.Num().IsInt64() && (c.Kind == Integer || c.Kind == Decimal || c.Kind == Any):
		return integer(n.Num().Int64()), nil
	case c.Kind == Decimal || c.Kind == Any:
		return Value{Decimal, digits}, nil
	}
	return Value{}, wrongType(c)
}

func wrongType(c *Column) error {
	want := map[Kind]string{
		Integer: "a whole number of 64 bits", Decimal: "a number", Float: "a number", Boolean: "true or false",
		Bytes: `bytes, as {"base64": ...}`, Any: `a number, text or {"base64": ...}`,
	}[c.Kind]
	return badRequest("the column %s takes %s", c.Name, cmp.Or(want, "text"))
}

// appendTo writes the value as JSON. Text that is not UTF-8 goes as bytes, and a
// number that JSON lacks, such as NaN, as text.
func (v Value) appendTo(out []byte) []byte {
	switch {
	case v.Kind == Null:
		return append(out, "null"...)
	case v.Kind == Bytes || !utf8.ValidString(v.Text):
		return append(base64.StdEncoding.AppendEncode(append(out, `{"base64":"`...), []byte(v.Text)), `"}`...)
	case v.Kind == Boolean, v.Kind != Text && jsontext.Value(v.Text).IsValid():
		return append(out, v.Text...)
	}
	out, _ = jsontext.AppendQuote(out, v.Text) // it is UTF-8
	return out
}

// as gives a stored value its column's kind, where the engine has none for it.
func (v Value) as(c *Column) Value {
	if c.Kind == Boolean && v.Kind == Integer && (v.Text == "0" || v.Text == "1") {
		return Value{Boolean, strconv.FormatBool(v.Text == "1")}
	}
	return v
}

// folded is the same for any two values that a database could take for one key:
// "A1" and "a1 ", or 7, "07" and "7.0".
func (v Value) folded() string {
	if !utf8.ValidString(v.Text) {
		return v.Text
	}
	text := strings.ToLower(strings.TrimSpace(v.Text))
	if n := number(text); n != nil {
		return n.RatString()
	}
	return text
}

func badRequest(format string, args ...any) wire.Verdict {
	return wire.Reject(http.StatusBadRequest, format, args...)
}
