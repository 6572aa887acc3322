package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// minKey is the length of 128 bits in Base32.
const minKey = 26

// StandInKey returns the key from which the llm door makes its stand-ins for secrets.
// The first call makes it.
func (d Dir) StandInKey() ([]byte, error) {
	file := filepath.Join(string(d), "v1", "llm", "key")
	key, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err = create(file, rand.Text()); err == nil {
			key, err = os.ReadFile(file)
		}
	}
	if err == nil && len(key) < minKey {
		err = fmt.Errorf("%q is damaged; remove it, and a new one is made", file)
	}
	if err != nil {
		return nil, fmt.Errorf("the key of the llm door's stand-ins: %w", err)
	}
	return key, nil
}

// create writes a file whole, unless another launch is first: link(2) replaces nothing.
func create(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err == nil {
		err = os.Link(draft.Name(), file)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
