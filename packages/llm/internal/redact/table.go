// Package redact swaps secrets for stand-ins in what a provider is sent, and back
// in what it answers. For any text, restoring undoes redacting.
//
// A stand-in is a prefix and a keyed hash of the value. It is the same wherever the
// key is, and without the key no guess of the value can be checked against it.
package redact

import (
	"bytes"
	"container/list"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

const (
	// prefix and the digits need no escape in any language. Providers keep stand-ins
	// in stored turns and signed thinking, so their form must not change.
	prefix = "SHARNESS_SECRET_"
	digits = 24
	size   = len(prefix) + digits
	// minDigits after the prefix are taken for a stand-in, whole or miscopied. Fewer only mention one.
	minDigits = digits / 2

	// maxKept bounds a table, where a value costs its length and overhead.
	maxKept  = 16 << 20
	overhead = 256
)

// Table remembers the values that it has made stand-ins for. The one that has gone
// unused for longest gives way. It is safe for concurrent use.
type Table struct {
	key []byte

	mu      sync.Mutex
	order   list.List // of entry, the latest first
	entries map[string]*list.Element
	// restored has the values that the app was given back. The model may have put
	// one where the detector does not know it, such as a bearer token in a constant.
	restored map[string]bool
	kept     int
}

type entry struct{ standIn, value string }

// NewTable returns an empty table. The key must be kept from the provider.
func NewTable(key []byte) *Table {
	return &Table{key: key, entries: map[string]*list.Element{}, restored: map[string]bool{}}
}

func (t *Table) add(value []byte) (standIn string, isNew bool) {
	mac := hmac.New(sha256.New, t.key)
	mac.Write(value)
	standIn = prefix + hex.EncodeToString(mac.Sum(nil)[:digits/2])
	t.mu.Lock()
	defer t.mu.Unlock()
	if e := t.entries[standIn]; e != nil {
		t.order.MoveToFront(e)
		return standIn, false
	}
	t.entries[standIn] = t.order.PushFront(entry{standIn, string(value)})
	for t.kept += len(value) + overhead; t.kept > maxKept; {
		old := t.order.Remove(t.order.Back()).(entry)
		delete(t.entries, old.standIn)
		delete(t.restored, old.value)
		t.kept -= len(old.value) + overhead
	}
	return standIn, true
}

// Restore puts each value back, in a text of up to most bytes. With no stand-in it
// returns its argument. A value needs no escape, so the text may be JSON as it is written.
//
// A stand-in that the table lacks is refused, since the app would take it for the value.
// So is one with too few or too many digits.
func (t *Table) Restore(text []byte, most int) ([]byte, error) {
	var out []byte
	for at, end := Find(text); at >= 0; at, end = Find(text) {
		value, known := t.restore(text[at:end])
		if !known {
			return nil, wire.Deny("built-in: stand-ins", "the answer is withheld: it has a miscopied stand-in, or that of a secret that this session has not seen").
				WithHint("have the model read that secret's file again")
		}
		out, text = append(append(out, text[:at]...), value...), text[end:]
		if len(out)+len(text) > most {
			return nil, wire.Deny("built-in: stand-ins", "the answer is withheld: with its secrets it has more than %d bytes", most)
		}
	}
	if out == nil {
		return text, nil
	}
	return append(out, text...), nil
}

func (t *Table) restore(standIn []byte) (value string, known bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.entries[string(standIn)]
	if e == nil {
		return "", false
	}
	value = e.Value.(entry).value
	t.restored[value] = true
	return value, true
}

// Find returns the place of the first stand-in, whole or miscopied. With none, at is -1.
func Find(text []byte) (at, end int) {
	for {
		i := bytes.Index(text[end:], []byte(prefix))
		if i < 0 {
			return -1, -1
		}
		at = end + i
		end = afterDigits(text, at+len(prefix))
		if end-at >= len(prefix)+minDigits {
			return at, end
		}
	}
}

// afterDigits returns where the hexadecimal digits at text[at:] end.
func afterDigits(text []byte, at int) int {
	for at < len(text) && (text[at] >= '0' && text[at] <= '9' || text[at]|0x20 >= 'a' && text[at]|0x20 <= 'f') {
		at++
	}
	return at
}

// Unfinished returns the longest end of text that is the start of a stand-in, or all
// of one, which a further digit would spoil.
func Unfinished(text []byte) []byte {
	for text = text[max(len(text)-size, 0):]; ; text = text[1:] {
		n := min(len(text), len(prefix))
		if string(text[:n]) == prefix[:n] && afterDigits(text, n) == len(text) {
			return text
		}
	}
}
