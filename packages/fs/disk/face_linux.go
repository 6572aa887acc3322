package disk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
	"github.com/sharness-ai/sharness-go/packages/fs/disk/internal/mount"
	fshost "github.com/sharness-ai/sharness-go/packages/fs/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// launched is the target under a launcher, which may mount it for the app.
type launched struct {
	*disk
	setup  door.Setup
	config fshost.Config
}

func forLaunch(target fsdoor.Target, setup door.Setup) fsdoor.Target {
	return launched{target.(*disk), setup, startup.ReadExtra[fshost.Config](setup.Extra)}
}

func (l launched) During(ctx context.Context) fsdoor.Target {
	return &request{Target: l, disk: l.disk, ctx: ctx, found: map[string]version{}}
}

// Faces serves the mounts. One that cannot be served is closed, and the others go on.
func (l launched) Faces(plain fsdoor.Plain) map[policy.Face]door.Face {
	return map[policy.Face]door.Face{startup.FaceMount: func(ctx context.Context, socket door.Socket) error {
		m, p := socket.Mount, strings.TrimPrefix(socket.Mount.Path, "/")
		if plain.Refuse("mount", p, l.serveGuarded(ctx, m, plain, p)) != nil {
			_ = socket.Close()
		}
		return nil
	}}
}

func (l launched) serveGuarded(ctx context.Context, m *startup.Mount, plain fsdoor.Plain, root string) error {
	folder, err := mount.OpenFolder(l.setup.Root)
	if err != nil {
		return err
	}
	g := &guarded{Folder: folder, plain: plain, target: l}
	g.drafts.Real = folder.Stat
	err = mount.Serve(ctx, m, g, root)
	g.drafts.CommitPending(ctx, ".")
	if ctx.Err() == nil { // otherwise requests may still come
		folder.Close()
	}
	return err
}

// hiddenBy returns the pattern that hides p or a folder above it, if there is one.
func (l launched) hiddenBy(p string) string {
	for p = path.Join("/", p); p != "/"; p = path.Dir(p) {
		for _, pattern := range l.config.Hidden {
			if doublestar.MatchUnvalidated(pattern, p) {
				return pattern
			}
		}
	}
	return ""
}

func (l launched) unlessHidden(p string) error {
	if pattern := l.hiddenBy(p); pattern != "" {
		return wire.Deny(policy.Row{Op: policy.OpHide, Resource: pattern}.String(), "the name is hidden")
	}
	return nil
}

// Open comes before every change, so its refusal is theirs too.
func (l launched) Open(p string) (fsdoor.Info, fsdoor.Content, error) {
	if err := l.unlessHidden(p); err != nil {
		return fsdoor.Info{}, nil, err
	}
	return l.disk.Open(p)
}

func (l launched) List(folder string) ([]fsdoor.Info, error) {
	if l.hiddenBy(folder) != "" {
		return nil, fs.ErrNotExist
	}
	infos, err := l.disk.List(folder)
	return slices.DeleteFunc(infos, func(info fsdoor.Info) bool { return l.hiddenBy(path.Join(folder, info.Name)) != "" }), err
}

// Write keeps a file that is itself a mount point, since a rename would lift the mount.
func (l launched) Write(p string, content *io.SectionReader, executable bool) error {
	if !slices.Contains(l.config.InPlace, "/"+p) {
		return l.disk.Write(p, content, executable)
	}
	dir, info, err := l.find(p)
	if err != nil {
		return err
	}
	defer dir.Close()
	file, _, err := openFile(dir, info, os.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	mode := info.Mode() & 0o666
	if executable {
		mode |= mode&0o444>>2 | 0o100
	}
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return errors.Join(file.Truncate(content.Size()), file.Chmod(mode), file.Sync())
}
