package review

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const basesFile = "bases.json"

// base is what a real path held when the run saw it. It is taken when the run ends,
// and only for what the run touched, so that a launch need walk nothing.
type base struct {
	Held tree.Stat `json:"held,omitzero"`
	// Digest is kept for what the run replaced with the same kind of thing.
	Digest string `json:"digest,omitzero"`
	// Stale says that the path changed while the run went on, so Held came later.
	Stale bool `json:"stale,omitzero"`
}

// key names a real path by its folder's number.
func (r *Review) key(file string) string {
	folder, rel := r.locate(file)
	return strconv.Itoa(folder) + "/" + rel
}

// holds reports whether a side has the base's mode and content.
func (b base) holds(s side) bool {
	switch {
	case b.Digest != "":
		asIndex := strings.HasPrefix(b.Digest, indexMark)
		return s.Mode == b.Held.Mode && (s.Size == b.Held.Size || isIndex(s.path)) && s.digest(asIndex) == b.Digest
	case b.Stale:
		return false
	}
	return s.Mode == b.Held.Mode && (!s.Exists() || s.IsDir())
}

// isCurrent reports whether the real path is as the run saw it.
func (b base) isCurrent(real side) bool {
	return !b.Stale && b.Held.Unchanged(real.Stat) || b.holds(real)
}

// In the file each key is quoted as Go does, since a name need not be UTF-8.
func (r *Review) readBases() error {
	text, err := os.ReadFile(filepath.Join(r.dir, basesFile))
	if errors.Is(err, fs.ErrNotExist) && !r.Settled {
		return nil
	}
	var stored map[string]base
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	for quoted, b := range stored {
		name, failure := strconv.Unquote(quoted)
		r.bases[name], err = b, errors.Join(err, failure)
	}
	if err != nil {
		return fmt.Errorf("the review in %q is damaged; its files are still there: %w", r.dir, err)
	}
	return nil
}

func (r *Review) saveBases() error {
	stored := make(map[string]base, len(r.bases))
	for name, b := range r.bases {
		stored[strconv.Quote(name)] = b
	}
	return save(filepath.Join(r.dir, basesFile), stored, r.holdsWork())
}
