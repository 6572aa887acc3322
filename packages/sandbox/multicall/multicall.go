// Package multicall recognises a file that is several programs, as busybox is.
package multicall

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// maxSniffed is above the size of busybox and toybox, and far below that of an agent.
const maxSniffed = 4 << 20

// Weaken lowers the hold of a row for one program whose file is other programs
// too. Landlock allows a file, and such a one acts on the name that its caller gives it.
func Weaken(paths hostpath.Resolver, row policy.Row, hold policy.Hold) policy.Hold {
	if row.Op != policy.OpExec || hold.Barrier != policy.Boundary {
		return hold
	}
	named := paths.Expand(row.Resource)
	p, err := paths.Resolve(named)
	if err != nil || !p.Mode.IsRegular() {
		return hold
	}
	info, err := os.Stat(p.Real)
	if err != nil {
		return hold
	}
	if other := otherName(named, p.Real, info); other != "" {
		hold.Barrier, hold.Note = policy.Setting, "the same file is also "+other+", so whatever it does under another name is allowed too"
	} else if saysMultiCall(p.Real, info) {
		hold.Barrier, hold.Note = policy.Setting, "it is a multi-call program, so whatever it does under another name is allowed too"
	}
	return hold
}

// otherName returns a link to the same file, beside the program, that is no variant
// of its name or its target's, as python3 is of python3.13.
func otherName(named, real string, info fs.FileInfo) string {
	alike := func(a, b string) bool { return strings.Contains(a, b) || strings.Contains(b, a) }
	name, target, hardLinked := filepath.Base(named), filepath.Base(real), isHardLinked(info)
	if alike(name, target) && !hardLinked {
		return ""
	}
	entries, _ := os.ReadDir(filepath.Dir(named)) // none, if it cannot be listed
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink && !hardLinked || alike(entry.Name(), name) || alike(entry.Name(), target) {
			continue
		}
		if other, err := os.Stat(filepath.Join(filepath.Dir(named), entry.Name())); err == nil && os.SameFile(info, other) {
			return entry.Name()
		}
	}
	return ""
}

// saysMultiCall knows such a program where it has only one name.
func saysMultiCall(path string, info fs.FileInfo) bool {
	switch filepath.Base(path) {
	case "busybox", "toybox", "coreutils":
		return true
	}
	if info.Size() > maxSniffed {
		return false
	}
	text, _ := os.ReadFile(path) // none, if it can only be run
	return bytes.Contains(text, []byte("multi-call binary")) || bytes.Contains(text, []byte("multicall binary"))
}
