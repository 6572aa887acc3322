package learn

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/edit"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	yamlStart = `# What runs under sharness-ai contain --learn were refused. The app chose these names,
# so read each one. To apply them, give this file to sharness-ai contain --with.
pbp: 1
level: 3
id: learnt
`
	jsonStart = "{\n  \"pbp\": 1,\n  \"level\": 3,\n  \"id\": \"learnt\"\n}\n"
)

// File is the document that a run adds to, as it was before the app started. The
// app may be able to write it, so nothing is read from it afterwards.
type File struct {
	doors  policy.Vocabularies
	host   launcher.Host
	folder *os.Root
	name   string
	// text is nil if there was no file.
	text   []byte
	mode   fs.FileMode
	grants policy.Grants
}

// Open fails unless the path is free or has a level-3 document, and can be written.
func Open(host launcher.Host, path string) (*File, error) {
	p, err := host.Paths.Resolve(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f := &File{doors: host.Doors, host: host, name: filepath.Base(p.Real), mode: 0o644}
	if f.folder, err = os.OpenRoot(filepath.Dir(p.Real)); err != nil {
		return nil, err
	}
	if err := f.load(); err != nil {
		f.folder.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) load() (err error) {
	if f.text, err = f.current(); err != nil {
		return err
	} else if !canAccess(f.folder.Name(), write) || f.text != nil && !canAccess(f.Path(), write) {
		return fmt.Errorf("%s cannot be written", f.Path())
	}
	doc, err := policy.Parse(f.Path(), f.start(), f.doors...)
	if err != nil {
		return fmt.Errorf("the file is left as it is, since it is no document to add to: %w", err)
	}
	nouns, ok := doc.Body().(*policy.Nouns)
	if !ok || nouns.Level != 3 {
		return fmt.Errorf("%s is left as it is, since only a document of level 3 can be added to", f.Path())
	}
	f.grants = nouns.Grants
	return f.host.Inputs().Watch(f.Path())
}

// start returns the text to add to.
func (f *File) start() []byte {
	switch {
	case len(bytes.TrimSpace(f.text)) > 0:
		return f.text
	case strings.EqualFold(filepath.Ext(f.name), ".json"):
		return []byte(jsonStart)
	}
	return []byte(yamlStart)
}

// current returns nil if there is no file, and follows no link.
func (f *File) current() ([]byte, error) {
	switch info, err := f.folder.Lstat(f.name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", f.Path())
	case f.text == nil:
		f.mode = info.Mode().Perm()
	}
	file, err := openPlain(f.folder.OpenFile, f.name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, policy.MaxBytes+1))
}

// Path returns the file's real path.
func (f *File) Path() string { return filepath.Join(f.folder.Name(), f.name) }

// Grants returns what the document has.
func (f *File) Grants() policy.Grants { return f.grants }

// Close is for a run that never started.
func (f *File) Close() { f.folder.Close() }

// Save makes the changes, and closes the file. If that cannot be done, or the file
// is not as it was, the error says why and the document goes to the state folder.
// It returns where the document is, or "".
func (f *File) Save(p Proposal) (saved string, _ error) {
	defer f.folder.Close()
	failure := f.unchanged()
	text, err := edit.Apply(f.doors, f.name, f.start(), edit.Changes{Remove: changes(p.Covered), Add: changes(p.Added)})
	if err == nil {
		_, err = policy.Parse(f.name, text, f.doors...)
	}
	if err != nil {
		return "", errors.Join(failure, err)
	}
	if failure == nil && !bytes.Equal(text, f.text) {
		failure = f.replace(text)
	}
	if failure == nil {
		return f.Path(), nil
	}
	saved = filepath.Join(string(f.host.State), "learnt", audit.NewSession()+"-"+f.name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(saved), 0o700), os.WriteFile(saved, text, 0o600)); err != nil {
		return "", errors.Join(failure, err)
	}
	return saved, failure
}

func changes(entries []Entry) (all []string) {
	for _, e := range entries {
		key := "files." + string(e.Op)
		if e.Op == policy.OpConnect {
			key = "network.sites"
		}
		all = append(all, key+"="+e.Text)
	}
	return all
}

func (f *File) unchanged() error {
	held, err := f.folder.Stat(".")
	there, _ := os.Lstat(f.folder.Name()) // nil is not the same file
	if err != nil || !os.SameFile(held, there) {
		return errors.New("its folder was moved while the app ran")
	}
	if now, err := f.current(); err != nil || !bytes.Equal(now, f.text) || (now == nil) != (f.text == nil) {
		return errors.New("it changed while the app ran")
	}
	return nil
}

// replace writes all at once, and through no link.
func (f *File) replace(text []byte) error {
	draft := ".sharness-learn-" + rand.Text()[:8]
	file, err := f.folder.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return err
	}
	defer f.folder.Remove(draft) //nolint:errcheck // it is gone once it is renamed
	_, err = file.Write(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := f.folder.Rename(draft, f.name); err != nil {
		return err
	}
	_ = f.host.Inputs().Rewritten(f.Path(), f.text, text) // at worst, the next launch asks for a hash
	return nil
}
