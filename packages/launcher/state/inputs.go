package state

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const acceptedLine = "%s %t %q\n"

// Accepted is what is known of a file that a policy was read from.
type Accepted struct {
	Digest policy.Hash
	// Changed says that the file had another digest when an app that could write it ended.
	Changed bool
}

// Inputs is the record behind package inputs.
type Inputs struct {
	// Files has each file by its absolute name.
	Files map[string]Accepted
	// Writers has the real paths that each session can write, until its end is noted.
	Writers map[string][]string
}

func (d Dir) inputs(path ...string) string {
	return filepath.Join(string(d), "v1", "inputs", filepath.Join(path...))
}

// UpdateInputs stores what change leaves in the record, unless it fails. No other
// process reads or updates the record meanwhile.
func (d Dir) UpdateInputs(change func(Inputs) error) error {
	if err := os.MkdirAll(d.inputs("writers"), 0o700); err != nil {
		return fmt.Errorf("keep SHarness's state: %w", err)
	}
	unlock, err := lockFolder(d.inputs())
	if err != nil {
		return fmt.Errorf("keep SHarness's state: %w", err)
	}
	defer unlock()
	var was Inputs
	if was.Files, err = d.readAccepted(); err != nil {
		return err
	}
	if was.Writers, err = d.readWriters(); err != nil {
		return err
	}
	now := Inputs{maps.Clone(was.Files), maps.Clone(was.Writers)}
	if err := change(now); err != nil {
		return err
	}
	// The files go first: after a kill, a writer that is still listed is only looked at again.
	if !maps.Equal(was.Files, now.Files) {
		if err := d.writeAccepted(now.Files); err != nil {
			return err
		}
	}
	return d.writeWriters(was.Writers, now.Writers)
}

func (d Dir) readAccepted() (map[string]Accepted, error) {
	text, err := os.ReadFile(d.inputs("files"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := map[string]Accepted{}
	for line := range strings.Lines(string(text)) {
		var name string
		var file Accepted
		if _, err := fmt.Sscanf(line, acceptedLine, &file.Digest, &file.Changed, &name); err != nil {
			return nil, fmt.Errorf("%s is damaged; read your policy files, and then remove it: %w", d.inputs("files"), err)
		}
		files[name] = file
	}
	return files, nil
}

func (d Dir) writeAccepted(files map[string]Accepted) error {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintf(&text, acceptedLine, files[name].Digest, files[name].Changed, name)
	}
	return d.write(d.inputs("files"), text.String())
}

func (d Dir) readWriters() (map[string][]string, error) {
	sessions, err := os.ReadDir(d.inputs("writers"))
	if err != nil {
		return nil, err
	}
	writers := map[string][]string{}
	for _, session := range sessions {
		text, err := os.ReadFile(d.inputs("writers", session.Name()))
		if err != nil {
			return nil, err
		}
		if len(text) == 0 { // a power cut lost the list
			text = []byte("/")
		}
		writers[session.Name()] = strings.Split(string(text), "\x00")
	}
	return writers, nil
}

func (d Dir) writeWriters(was, now map[string][]string) (err error) {
	for session, paths := range now {
		if !slices.Equal(was[session], paths) {
			err = errors.Join(err, d.write(d.inputs("writers", session), strings.Join(paths, "\x00")))
		}
	}
	for session := range was {
		if now[session] == nil {
			err = errors.Join(err, os.Remove(d.inputs("writers", session)))
		}
	}
	return err
}
