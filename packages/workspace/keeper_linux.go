package workspace

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/workspace/internal/store"
)

// Keeper is the folder of checkpoints.
type Keeper struct {
	// Dir is a real path. It need not exist.
	Dir string
	// Tell is given what the person must hear, and Progress how far slow work has come. Either may be nil.
	Tell, Progress func(message string)
	// Git, if set, lets a file that a commit from before the run has be told from a new one.
	Git Git
}

func (k Keeper) path(names ...string) string {
	return filepath.Join(append([]string{k.Dir}, names...)...)
}

func (k Keeper) objects() store.Store { return store.Store(k.path("objects")) }

func (k Keeper) tell(format string, args ...any) {
	if k.Tell != nil {
		k.Tell(fmt.Sprintf(format, args...))
	}
}

func (k Keeper) makeFolders() error {
	for _, name := range []string{"objects", "runs", "held", "running", "latest", "locks"} {
		if err := os.MkdirAll(k.path(name), 0o700); err != nil {
			return err
		}
	}
	return nil
}

func keyOf(paths ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(paths, "\x00")))
	return hex.EncodeToString(sum[:])
}

// lockObjects keeps objects from being pruned, until done is called.
func (k Keeper) lockObjects() (done func(), err error) {
	f, err := store.Lock(k.path("locks", "objects"), os.O_RDWR|os.O_CREATE, unix.LOCK_SH)
	return func() { f.Close() }, err
}

// lockWorkspace is [Keeper.lockObjects], and also waits until nobody else works on a workspace.
func (k Keeper) lockWorkspace(workspace string) (done func(), err error) {
	lock := k.path("locks", keyOf(workspace))
	f, err := store.Lock(lock, os.O_RDWR|os.O_CREATE, unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		stop := k.progress(func() string { return "waiting for another checkpoint of " + workspace })
		f, err = store.Lock(lock, os.O_RDWR, unix.LOCK_EX)
		stop()
	}
	if err != nil {
		return nil, err
	}
	release, err := k.lockObjects()
	if err != nil {
		f.Close()
		return nil, err
	}
	return func() { release(); f.Close() }, nil
}

// Every string is stored as the inside of a Go string literal.
var (
	quoting = json.WithMarshalers(json.MarshalToFunc(func(e *jsontext.Encoder, s string) error {
		quoted := strconv.Quote(s)
		return e.WriteToken(jsontext.String(quoted[1 : len(quoted)-1]))
	}))
	unquoting = json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, s *string) error {
		token, err := d.ReadToken()
		if err == nil {
			*s, err = strconv.Unquote(`"` + token.String() + `"`)
		}
		return err
	}))
)

func writeJSON[T any](file string, value T, durable bool) error {
	text, err := json.Marshal(value, quoting)
	if err != nil {
		return err
	}
	return store.Replace(file, text, 0o600, durable)
}

func readJSON[T any](file string) (value T, err error) {
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &value, unquoting)
	}
	return value, err
}

// names lists a folder of the keeper's, in order, without drafts.
func names(dir string) (all []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			all = append(all, entry.Name())
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return all, err
}
