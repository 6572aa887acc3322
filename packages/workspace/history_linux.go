package workspace

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitindex"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// searchTime is how long a history is searched. What has not turned up by then is held.
const searchTime = 5 * time.Second

// blob is a file as git's raw diff has it.
type blob struct{ mode, object, name string }

// withoutCommitted drops each file that a commit from before the run has at that path, as after a checkout.
func (r *Run) withoutCommitted(now tree.Snapshot, found []autorun.Finding) []autorun.Finding {
	if len(found) == 0 || r.keeper.Git == nil {
		return found
	}
	t, was, is := r.keeper.presentTree(now), autorun.LayoutOf(r.before), autorun.LayoutOf(now)
	holding := r.keeper.Holding()
	wanted := map[string]map[blob][]string{} // by git folder
	for _, f := range found {
		top, n := is.WorktreeOf(f.Path), now.At(f.Path)
		if top == "" || inGit(f.Path, is) {
			continue
		}
		_, common := t.GitFoldersOf(top)
		for outer := is.WorktreeOf(top); !was.GitFolders[common] && outer != ""; outer = is.WorktreeOf(outer) { // it may be a clone of that one
			_, common = t.GitFoldersOf(outer)
		}
		content, err := tree.Read(t.Source, f.Path, n, gitindex.MaxSize)
		if !was.GitFolders[common] || err != nil || !n.HasContent() || wasRefused(holding, f.Path, content) {
			continue
		}
		if wanted[common] == nil {
			wanted[common] = map[blob][]string{}
		}
		b := blob{gitMode(n), objectName(content, r.keeper.treeOf(r.before).HashSize(common)), f.Path[len(top)+1:]}
		wanted[common][b] = append(wanted[common][b], f.Path)
	}
	committed := map[string]bool{}
	for common, blobs := range wanted {
		for _, b := range r.search(common, slices.Collect(maps.Keys(blobs))) {
			for _, path := range blobs[b] {
				committed[path] = true
			}
		}
	}
	return slices.DeleteFunc(found, func(f autorun.Finding) bool { return committed[f.Path] })
}

// wasRefused reports whether an earlier run's change to this very content is still held. That run may have committed it too.
func wasRefused(holding []*Record, path string, content []byte) bool {
	return slices.ContainsFunc(holding, func(earlier *Record) bool {
		return slices.ContainsFunc(earlier.Waiting(), func(h Held) bool { return h.Path == path && h.Node.Digest == sha256.Sum256(content) })
	})
}

func gitMode(n tree.Node) string {
	if n.IsLink() {
		return "120000"
	} else if n.Mode&0o100 != 0 {
		return "100755"
	}
	return "100644"
}

func objectName(content []byte, hashSize int) string {
	sum := sha1.New()
	if hashSize == gitindex.SHA256 {
		sum = sha256.New()
	}
	fmt.Fprintf(sum, "blob %d\x00%s", len(content), content)
	return hex.EncodeToString(sum.Sum(nil))
}

// search returns those of some blobs that a repository's history had at the checkpoint.
func (r *Run) search(common string, blobs []blob) (found []blob) {
	folder := r.path("history")
	defer os.RemoveAll(folder)
	output, input, err := os.Pipe()
	if err != nil {
		return nil
	}
	defer output.Close()
	args := []string{"--literal-pathspecs", "log", "--all", "--full-history", "--root", "-m", "--raw", "--no-abbrev", "--no-renames", "--format=", "-z", "--"}
	wanted := map[blob]bool{}
	for _, b := range blobs {
		args, wanted[b] = append(args, b.name), true
	}
	ctx, cancel := context.WithTimeout(context.Background(), searchTime)
	defer cancel()
	go func() {
		defer input.Close()
		if r.rebuild(ctx, common, folder) == nil {
			_ = r.keeper.Git(ctx, folder, args, input) // what it does not list is held
		}
	}()
	// Each line is ":OLDMODE NEWMODE OLD NEW STATUS", a NUL, the name, and a NUL.
	for lines := bufio.NewReader(output); len(wanted) > 0; {
		head, _ := lines.ReadString(0) // on an error the next read fails too
		name, err := lines.ReadString(0)
		fields := strings.Fields(head)
		if err != nil || len(fields) < 4 {
			break
		}
		if b := (blob{fields[1], fields[3], strings.TrimSuffix(name, "\x00")}); wanted[b] {
			found = append(found, b)
			delete(wanted, b)
		}
	}
	cancel()
	_, _ = io.Copy(io.Discard, output) // it ends when git has
	return found
}

// rebuild makes a git folder of the checkpoint's refs and objects, by links to their copies, with
// no setting of the original's but its formats. The app could have forged an object in the original: git does not check a tree's hash.
func (r *Run) rebuild(ctx context.Context, common, folder string) error {
	t := r.keeper.treeOf(r.before)
	settings := []gitconfig.Setting{{Key: "core.repositoryformatversion", Value: "1"}, {Key: "core.bare", Value: "true"}}
	for key, value := range map[string]string{"extensions.objectformat": "sha256", "extensions.refstorage": "reftable"} {
		if t.Setting(common+"/config", key) == value {
			settings = append(settings, gitconfig.Setting{Key: key, Value: value})
		}
	}
	err := os.MkdirAll(folder, 0o700)
	if err == nil {
		err = os.WriteFile(folder+"/config", []byte(gitconfig.Format(settings)), 0o600)
	}
	original := r.before.At(common)
	original.Visit(common, func(dir string, n *tree.Node) bool {
		rel := filepath.Join(dir[len(common):], "/"+n.Name)
		if err != nil || ctx.Err() != nil || rel == "/objects/info" || dir == common && !slices.Contains([]string{"HEAD", "packed-refs", "shallow", "refs", "reftable", "objects"}, n.Name) {
			return false
		}
		switch {
		case n.IsDir():
			err = os.Mkdir(folder+rel, 0o700)
		case n.IsFile() && r.keeper.objects().Has(*n):
			err = os.Link(r.keeper.objects().Path(n.Digest), folder+rel)
		case n.IsFile():
			_ = r.copyUnchanged(common+rel, *n, folder+rel) // git goes as far as it can without it
		}
		return true
	})
	return err
}

// copyUnchanged serves a checkpoint that saved no objects.
func (r *Run) copyUnchanged(path string, n tree.Node, to string) error {
	from, err := r.keeper.stored(false).Open(path, n)
	if err != nil {
		return err
	}
	defer from.Close()
	copied, err := os.Create(to)
	if err != nil {
		return err
	}
	return errors.Join(tree.Copy(copied, from), copied.Close())
}
