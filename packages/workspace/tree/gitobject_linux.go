package tree

import (
	"compress/zlib"
	"io"
	"path"
	"slices"
	"strings"
)

// packSignatures has the first bytes of each file of a pack, as gitformat-pack(5) and git's bitmap-format give them.
var packSignatures = map[string]string{".pack": "PACK", ".idx": "\xfftOc", ".rev": "RIDX", ".bitmap": "BITM", ".mtimes": "MTME"}

// HoldsGitObject reports whether a file that [Change.IsGitObject] accepts also starts as git would start it.
func HoldsGitObject(from Source, file string, n Node) bool {
	f, err := from.Open(file, n)
	if err != nil {
		return false
	}
	defer f.Close()
	if signature, inPack := packSignatures[path.Ext(file)]; inPack {
		return start(f, len(signature)+1) == signature+"\x00" // the version's first byte
	}
	inflated, err := zlib.NewReader(f)
	if err != nil {
		return false
	}
	kind, _, _ := strings.Cut(start(inflated, len("commit ")), " ")
	return slices.Contains([]string{"blob", "tree", "commit", "tag"}, kind)
}

func start(r io.Reader, size int) string {
	text, _ := io.ReadAll(io.LimitReader(r, int64(size))) // a short one matches nothing
	return string(text)
}
