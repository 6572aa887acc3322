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
	"golang.org/x/text/transform"
)

// source is JSON text whose lines are those of the file it came from.
type source struct {
	file string
	text []byte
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

// newSource takes a file's bytes as people save them: JSON or YAML, with or
// without a byte-order mark.
func newSource(file string, data []byte) (source, error) {
	s := source{file: file}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err == nil && isYAML(file, text) {
		if len(data) > MaxBytes {
			return s, s.locate(errTooLarge())
		}
		text, err = yamlToJSON(text)
	}
	s.text = text
	return s, s.locate(err)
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

// locate completes an [*Error] with the file and line. Other errors pass through.
func (s source) locate(err error) error {
	e, ok := errors.AsType[*Error](err)
	if !ok || e.File != "" || s.file == "" {
		return err
	}
	located := *e
	located.File = s.file
	if e.Line == 0 && e.Pointer != "" {
		located.Line = lineOf(s.text, e.Pointer)
	}
	return &located
}
