package hook

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// CreateOnce writes a whole file in the state folder, unless it exists. Of several
// launches that race, the first wins, since link(2) replaces nothing.
func CreateOnce(file, text string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(file), "draft")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(text)
	err = errors.Join(err, draft.Sync(), draft.Close())
	if err == nil {
		err = os.Link(draft.Name(), file)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}
