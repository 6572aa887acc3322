// Package standin swaps secrets for stand-ins in what a provider is sent, and back
// in what it answers. For any text, restoring undoes redacting.
//
// A stand-in is a prefix and a keyed hash of the value. It is the same wherever the
// key is, and without the key no guess of the value can be checked against it.
package standin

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
	// Size is the length of every stand-in.
	Size = len(prefix) + digits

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
func (t *Table) Restore(text []byte, most int) ([]byte, error) {
	var out []byte
	for at := find(text); at >= 0; at = find(text) {
		value, known := t.restore(text[at : at+Size])
		if !known {
			return nil, wire.Deny("built-in: stand-ins", "the answer is withheld: it has the stand-in of a secret that this session has not seen").
				WithHint("have the model read that secret's file again")
		}
		out, text = append(append(out, text[:at]...), value...), text[at+Size:]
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

// find returns the place of the first whole stand-in, or -1.
func find(text []byte) int {
	for at := 0; ; at++ {
		i := bytes.Index(text[at:], []byte(prefix))
		if at += i; i < 0 || at+Size > len(text) {
			return -1
		} else if Begins(text[at:]) {
			return at
		}
	}
}

// Begins reports whether text starts with a stand-in, or is the start of one.
func Begins(text []byte) bool {
	for i, c := range text[:min(len(text), Size)] {
		if i < len(prefix) && c != prefix[i] || i >= len(prefix) && (c < '0' || c > '9') && (c < 'a' || c > 'f') {
			return false
		}
	}
	return true
}

// Unfinished returns the longest end of text that more text could make a stand-in.
func Unfinished(text []byte) []byte {
	text = text[max(len(text)-Size+1, 0):]
	for !Begins(text) {
		text = text[1:]
	}
	return text
}
