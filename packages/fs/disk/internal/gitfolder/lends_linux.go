package gitfolder

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/fs/disk/internal/mount"
)

var (
	usedFiles = []string{"HEAD", "config", "packed-refs", "index", "exclude", "commit-graph", "COMMIT_EDITMSG", "commondir"}
	// usuallyAbsent are asked for by ordinary commands.
	usuallyAbsent = []string{
		"commondir", "shallow", "rr-cache", "rebase-merge", "rebase-apply", "sequencer", "BISECT_LOG", "AUTO_MERGE",
		"MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "SQUASH_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD",
	}
	// otherHeads are where git looks for other meanings of HEAD.
	otherHeads = []string{"refs/HEAD", "refs/tags/HEAD", "refs/heads/HEAD", "refs/remotes", "refs/remotes/HEAD"}
)

func (t *tree) Real() mount.Folder { return t.Folder }

// Lends picks the names that git asks for in every command. It never lends the absence
// of a lock, nor of a branch, the index or packed-refs, which git must be sure of once
// it has their lock.
func (t *tree) Lends(p string, kind uint32) bool {
	name, folder := path.Base(p), path.Base(path.Dir(p))
	isRef := strings.Contains("/"+p, "/refs/")
	switch own := strings.TrimSuffix(name, ".lock"); {
	case kind == unix.S_IFDIR:
		return folder != "objects" || name == "info"
	case kind == unix.S_IFREG:
		return slices.Contains(usedFiles, own) || strings.Contains("/"+p, "/refs/heads/")
	case kind != mount.Absent || own != name || name == "index" || name == "packed-refs":
		return false
	case isRef:
		return slices.Contains(otherHeads, p)
	}
	return slices.Contains(usuallyAbsent, name) || folder == "hooks" || folder == "info"
}
