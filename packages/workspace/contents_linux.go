package workspace

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const (
	// MaxCopied is the size of the largest file that is copied, and MaxCheckpoint how much
	// one checkpoint copies. Past either, a file is kept by a hard link.
	MaxCopied     = 512 << 20
	MaxCheckpoint = 8 << 30
)

// file points into a snapshot that nothing shares yet, so saving may set its digest.
type file struct {
	path string
	node *tree.Node
}

// saveContents saves what a checkpoint covers and does not have yet, and each file for which also returns true.
func (r *Run) saveContents(now tree.Snapshot, also func(path string) bool) (gaps Gaps, err error) {
	t := r.keeper.presentTree(now)
	remade := sync.OnceValue(func() autorun.Remade { return autorun.RemadeIn(t, autorun.LayoutOf(now)) })
	needed := sync.OnceValue(func() func(string, tree.Node) bool { return autorun.Needed(t, r.Host) })
	var files []file
	for dir, folder := range now.Folders() {
		if folder.Unread {
			gaps.Unread = append(gaps.Unread, dir)
		}
		covered := sync.OnceValue(func() bool { return remade().Folder(dir) == "" })
		for i := range folder.Children {
			switch n := &folder.Children[i]; {
			case n.Kept == tree.ByLink:
				gaps.Linked = append(gaps.Linked, dir+"/"+n.Name)
			case n.Kept == tree.Copied || !n.HasContent():
			case covered() && (!r.NoUndo || needed()(dir+"/"+n.Name, *n)), also != nil && also(dir+"/"+n.Name):
				files = append(files, file{dir + "/" + n.Name, n})
			}
		}
	}
	err = r.saveFiles(files, func(f file) bool { return needed()(f.path, *f.node) })
	for _, f := range files {
		if f.node.Kept == tree.ByLink {
			gaps.Linked = append(gaps.Linked, f.path)
		} else if f.node.Kept == tree.Unsaved && tree.StatOf(f.path).Exists() {
			gaps.Unsaved = append(gaps.Unsaved, f.path)
		}
	}
	return gaps, err
}

// saveFiles fails if the store cannot be written. A file that cannot be read stays unsaved.
// One that holding needs is copied even past [MaxCheckpoint].
func (r *Run) saveFiles(files []file, isNeeded func(file) bool) error {
	if len(files) == 0 {
		return nil
	}
	const small = 64 << 10 // such as settings, which are mostly written in place
	var total int64
	for _, f := range files {
		total += f.node.Size
	}
	sure := make([]bool, len(files)) // isNeeded reads the nodes that the workers write to, so it comes first
	for i, f := range files {
		sure[i] = total <= MaxCheckpoint || f.node.Size <= small || isNeeded(f)
	}
	var done, added atomic.Int64
	defer r.keeper.progress(func() string {
		return fmt.Sprintf("copying files, so that they can be put back: %d of %d, %s so far", done.Load(), len(files), megabytes(added.Load()))
	})()
	workers, failed := errgroup.WithContext(context.Background())
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(files) && failed.Err() == nil; i++ {
		workers.Go(func() error {
			defer done.Add(1)
			f := files[i]
			if err := r.saveFile(f, sure[i] || added.Load()+f.node.Size <= MaxCheckpoint); err != nil {
				return fmt.Errorf("save %q: %w", f.path, err)
			} else if f.node.Kept == tree.Copied {
				added.Add(f.node.Size) // it was read, even if the store had it already
			}
			return nil
		})
	}
	err := workers.Wait()
	r.added += added.Load()
	return err
}

func (r *Run) saveFile(f file, fits bool) error {
	objects := r.keeper.objects()
	if f.node.IsLink() {
		if target, err := (tree.Live{}).Target(f.path, *f.node); err == nil {
			return objects.Put(f.node, []byte(target))
		}
		return nil
	}
	content, unreadable := tree.Live{}.Open(f.path, *f.node)
	if unreadable != nil {
		return nil // it is gone, or another user's, and the caller names it
	}
	defer content.Close()
	if f.node.Size > MaxCopied || !fits {
		_ = objects.Link(f.node, content) // on another file system it stays unsaved
		return nil
	}
	return objects.Copy(f.node, content)
}

// saveNode makes sure of one node's content, for a path that is about to be replaced.
func (r *Run) saveNode(path string, n *tree.Node) error {
	if !n.HasContent() {
		return nil
	}
	if n.Kept == tree.Unsaved {
		if err := r.saveFile(file{path, n}, true); err != nil {
			return err
		}
	}
	if n.Kept == tree.Unsaved {
		return errors.New("it cannot be saved")
	}
	return r.keeper.objects().Secure(*n)
}
