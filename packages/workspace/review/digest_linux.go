package review

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path"

	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// indexMark starts the digest of an index. Git rewrites its index on a mere `git status`,
// in the view and in the person's editor alike, so only what it stages counts.
const indexMark = "index "

func isIndex(file string) bool { return path.Base(file) == "index" }

// side is what one path holds, in an upper folder or a real one.
type side struct {
	path string
	tree.Node
}

// digest stands for the content of a file or a link. It is "" if that cannot be read.
func (s side) digest(asIndex bool) string {
	if s.IsLink() {
		target, _ := tree.Live{}.Target(s.path, s.Node)
		return hex.EncodeToString([]byte(target))
	} else if !s.IsFile() {
		return ""
	}
	f, err := tree.Live{}.Open(s.path, s.Node)
	if err != nil {
		return ""
	}
	defer f.Close()
	if asIndex && s.Size <= gitindex.MaxSize {
		return indexDigest(f)
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

func indexDigest(f *os.File) string {
	text, err := io.ReadAll(io.NewSectionReader(f, 0, gitindex.MaxSize+1))
	if err != nil || len(text) > gitindex.MaxSize {
		return ""
	}
	return indexMark + tree.Digest(gitindex.Digest(text)).String()
}

// alike reports whether nothing need be applied, with the content's digest.
func alike(upper, real side) (same bool, digest string) {
	asIndex := isIndex(real.path)
	switch {
	case upper.Mode != real.Mode:
		return false, ""
	case !upper.HasContent():
		return true, ""
	case upper.Size != real.Size && !asIndex:
		return false, ""
	}
	digest = upper.digest(asIndex)
	if other := real.digest(asIndex); other != "" {
		return digest == other, digest
	}
	return upper.Mtime == real.Mtime, digest // one that was applied, and that its owner cannot read
}
