package tools

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEchoIsMaskedHoweverItIsCut(t *testing.T) {
	const secret, text = "key-0123456789", "a key-0123456789 key-key-0123456789\n\nkey-01"
	for _, from := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		got, err := io.ReadAll(&masked{from: from, secret: []byte(secret)})
		if err != nil || string(got) != strings.ReplaceAll(text, secret, strings.Repeat("*", len(secret))) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}
