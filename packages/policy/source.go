package policy

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Text is JSON whose lines are those of the file it came from.
type Text struct {
	JSON []byte
	file string
	// hint is added to every error: the file has something that is hard to see.
	hint string
}

// readLimited reads one byte more than limit at most, enough to tell that the
// limit was passed.
func readLimited(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err == nil {
		defer f.Close()
		var data []byte
		if data, err = io.ReadAll(io.LimitReader(f, limit+1)); err == nil {
			return data, nil
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return nil, &Error{File: path, Reason: err.Error()}
}

// newText takes a file's bytes as people save them: JSON or YAML, with or
// without a byte-order mark.
func newText(file string, data []byte) (Text, error) {
	s := Text{file: file}
	text, err := toUTF8(data)
	if err == nil && isYAML(file, text) {
		if len(data) > MaxBytes {
			return s, s.Locate(errTooLarge())
		}
		s.hint = noBreakHint(text)
		text, err = yamlToJSON(text)
	}
	s.JSON = text
	return s, s.Locate(err)
}

// toUTF8 refuses broken UTF-16, which the decoder would mend with U+FFFD.
func toUTF8(data []byte) ([]byte, error) {
	for mark, order := range map[string]unicode.Endianness{"\xfe\xff": unicode.BigEndian, "\xff\xfe": unicode.LittleEndian} {
		if wide, ok := bytes.CutPrefix(data, []byte(mark)); ok {
			encoding := unicode.UTF16(order, unicode.IgnoreBOM)
			text, decodeErr := encoding.NewDecoder().Bytes(wide)
			again, encodeErr := encoding.NewEncoder().Bytes(text)
			if decodeErr != nil || encodeErr != nil || !bytes.Equal(again, wide) {
				return nil, &Error{Reason: "invalid UTF-16: a lone surrogate or half a character"}
			}
			return text, nil
		}
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

func isYAML(file string, text []byte) bool {
	switch strings.ToLower(filepath.Ext(file)) {
	case ".yaml", ".yml":
		return true
	case ".json":
		return false
	}
	return !bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
}

// Locate completes an [*Error] with the file and line. Other errors pass through.
func (s Text) Locate(err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.File != "" || s.file == "" {
		return err
	}
	located := *e
	located.File, located.Reason = s.file, e.Reason+slipHint(e.Reason)+s.hint
	if e.Line == 0 && e.Pointer != "" {
		located.Line = lineOf(s.JSON, e.Pointer)
	}
	return &located
}

// Checked is the content of a file that is no document.
type Checked interface{ Check(*Checker) }

// ReadChecked is [Text.Check] for the file at path.
func ReadChecked(path string, into Checked, doors Vocabularies) (Hash, error) {
	in, err := ReadInput("", path)
	if err != nil {
		return "", err
	}
	s, err := in.Text(MaxBytes)
	if err != nil {
		return "", err
	}
	return s.Check(into, doors)
}

// Check fills into as strictly as a document is read, and returns the hash of the text.
func (s Text) Check(into Checked, doors Vocabularies) (Hash, error) {
	canonical, err := Canonical(s.JSON)
	if err == nil {
		err = Decode(canonical, into)
	}
	if err == nil {
		c := Checker{doors: doors}
		into.Check(&c)
		err = c.Err()
	}
	return sum(canonical), s.Locate(err)
}
