package policy

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// MaxBytes is the size limit of a document, as written and in canonical form.
const MaxBytes = 1 << 20

const (
	maxDepth   = 64
	maxInteger = 1<<53 - 1
	hashPrefix = "sha256:"
)

// Hash is "sha256:" and 64 lower-case hex digits.
type Hash string

// Valid reports whether h has the form of a hash.
func (h Hash) Valid() bool {
	digits, ok := strings.CutPrefix(string(h), hashPrefix)
	return ok && len(digits) == 2*sha256.Size && strings.Trim(digits, "0123456789abcdef") == ""
}

func sum(canonical []byte) Hash {
	digest := sha256.Sum256(canonical)
	return Hash(hashPrefix + hex.EncodeToString(digest[:]))
}

// HashJSON returns the hash of any JSON object, such as a node's ACCEPTS.json.
func HashJSON(text []byte) (Hash, error) {
	canonical, err := Canonical(text)
	if err != nil {
		return "", err
	}
	return sum(canonical), nil
}

// Canonical returns the canonical form of a JSON object. It refuses text that
// two readers could understand differently: fractions and exponents, integers
// beyond 2^53-1, lone surrogates and repeated keys. Errors are of type [*Error].
func Canonical(text []byte) ([]byte, error) {
	if len(text) > MaxBytes {
		return nil, errTooLarge()
	}
	if err := scan(text); err != nil {
		return nil, err
	}
	value := jsontext.Value(bytes.Clone(text))
	if err := value.Canonicalize(); err != nil {
		return nil, syntaxError(text, err)
	}
	return value, nil
}

func errTooLarge() *Error { return &Error{Reason: "the document is larger than 1 MiB"} }

// scan checks what RFC 8785 would otherwise accept or silently round.
func scan(text []byte) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(text))
	here := func(reason string) error {
		return &Error{Line: lineAt(text, dec.InputOffset()), Pointer: string(dec.StackPointer()), Reason: reason}
	}
	for first := true; first || dec.StackDepth() > 0; first = false {
		token, err := dec.ReadToken()
		switch {
		case first && errors.Is(err, io.EOF):
			return &Error{Reason: "the document is empty"}
		case err != nil:
			return syntaxError(text, err)
		case first && token.Kind() != '{':
			return here("a document must be an object")
		case dec.StackDepth() > maxDepth:
			return &Error{Line: lineAt(text, dec.InputOffset()), Reason: "nested more than 64 levels deep"}
		case token.Kind() == '0':
			if reason := checkInteger(token.String()); reason != "" {
				return here(reason)
			}
		}
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return here("text follows the end of the document")
	}
	return nil
}

func checkInteger(literal string) (reason string) {
	if strings.ContainsAny(literal, ".eE") {
		return Clip(literal) + " has a fraction or an exponent; write a plain integer"
	}
	if n, err := strconv.ParseInt(literal, 10, 64); err != nil || n > maxInteger || n < -maxInteger {
		return Clip(literal) + " is beyond 2^53-1"
	}
	return ""
}

func syntaxError(text []byte, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return &Error{Reason: err.Error()}
	}
	e := &Error{Line: lineAt(text, syntax.ByteOffset), Reason: "invalid JSON: " + syntax.Err.Error()}
	if errors.Is(err, jsontext.ErrDuplicateName) {
		e.Pointer, e.Reason = string(syntax.JSONPointer), "this key is repeated"
	}
	return e
}
