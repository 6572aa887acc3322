package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// files binds a confinement's mounts to the host.
type files struct {
	*Plan
	// paths also distrusts the links in what this launch can write.
	paths hostpath.Resolver
	tree  tree
	// index has, for a path, those of the tree that are it or lie beneath it. See reindex.
	index map[string][]string
	// links lead to the mounts on the host, and are made again inside.
	links []hostpath.Link
}

func (p *Plan) bindFiles() error {
	f := files{Plan: p, paths: p.host.Paths, tree: tree{}}
	if err := f.findWritable(); err != nil {
		return err
	}
	for _, step := range []func() error{f.addPrivate, f.addGrants, f.addTexts, f.addReviews, f.addMasks} {
		if err := step(); err != nil {
			return err
		}
	}
	f.addLinks()
	if err := f.addWorktrees(); err != nil {
		return err
	}
	f.addServed()
	if !f.host.Bare {
		f.tree.pin()
		f.clearServed()
	}
	p.spec.Mounts = f.tree.mounts()
	if home := f.tree[f.spec.Home]; home.Kind == spec.Home {
		f.home = home.Source
	} else if home.Kind != spec.Scratch {
		f.spec.Home = "" // a grant or a mask took its place
	}
	p.spec.Dir = f.workingDirectory()
	if !f.host.Bare {
		f.keepReadSeparate()
	} else if err := f.bindBare(); err != nil {
		return err
	}
	f.findPrivateFolders()
	return nil
}

// addPrivate adds what is the sandbox's own.
func (f *files) addPrivate() error {
	for _, m := range f.confinement.Mounts {
		mount := spec.Mount{Path: f.paths.Expand(m.Path), Dir: true, Rights: rightsOf(m.Access)}
		switch m.Kind {
		case policy.MountScratch:
			mount.Kind = spec.Scratch
		case policy.MountProc:
			mount.Kind = spec.Proc
		case policy.MountDev:
			mount.Kind = spec.Dev
		case policy.MountSession:
			mount.Kind = spec.Session
			if err := f.addSelf(mount.Path); err != nil {
				return err
			}
		case policy.MountHome:
			home, err := f.paths.Resolve("~")
			if err != nil && (!hostpath.Missing(err) || isLinkError(err)) {
				return fmt.Errorf("the home folder cannot be used: %w", err)
			}
			f.links = append(f.links, home.Links...)
			f.spec.HomeFiles = f.confinement.Home.Files
			f.spec.Home, mount.Kind, mount.Path = home.Real, spec.Scratch, home.Real
			if f.confinement.Home.Name != policy.HomeTemporary {
				mount.Kind, mount.Source = spec.Home, f.lastingHome()
				if f.host.SpareHome {
					mount.Source = path.Join(f.host.Homes, "spare-"+path.Base(mount.Source))
				}
			}
		default:
			continue
		}
		if mount.Path == "/" {
			return fmt.Errorf("the sandbox's %s cannot be the root of the file system", m.Kind)
		}
		f.tree[mount.Path] = mount
	}
	return nil
}

// addSelf puts this binary in the session folder, unless it has been removed.
func (f *files) addSelf(session string) error {
	self, err := os.Readlink(spec.SelfExe)
	if err != nil {
		return fmt.Errorf("find this program: %w", err)
	}
	if exists(self) {
		at := path.Join(session, "bin", "sharness-ai")
		f.tree[at] = spec.Mount{Kind: spec.Bind, Path: at, Source: self, Rights: spec.Exec | spec.Load}
		if shell := path.Join(session, "bin", "bash"); f.confinement.DoorShell {
			f.tree[shell] = spec.Mount{Kind: spec.Bind, Path: shell, Source: self, Rights: spec.Exec | spec.Load}
		}
		f.addCompanion(path.Dir(at), self)
	}
	return nil
}

func (f *files) addTexts() error {
	for _, m := range f.confinement.Mounts {
		if m.Kind == policy.MountUsers {
			m.Text = passwd(f.host)
		} else if m.Kind != policy.MountText {
			continue
		}
		at := f.paths.Expand(m.Path)
		f.tree[at] = spec.Mount{Kind: spec.Text, Path: at, Source: m.Text, Rights: spec.Read}
	}
	return nil
}

// addLinks makes the paths that the document wrote work inside, and the
// system's own, such as /bin and /lib64 where those lead into /usr.
func (f *files) addLinks() {
	entries, _ := os.ReadDir("/") // without a listing there are just no links
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		if p, err := f.paths.Resolve("/" + entry.Name()); err == nil && f.leadsToMount(p.Real) {
			f.links = append(f.links, p.Links...)
		}
	}
	for _, link := range f.links {
		if _, taken := f.tree[link.At]; !taken {
			f.tree[link.At] = spec.Mount{Kind: spec.Link, Path: link.At, Source: link.Target}
		}
	}
}

func (f *files) leadsToMount(p string) bool {
	if _, shown := f.tree.shows(p); shown {
		return true
	}
	for at, m := range f.tree {
		if m.Kind == spec.Bind && policy.Within(at, p) {
			return true
		}
	}
	return false
}

// keepReadSeparate stops a grant without read from getting it from above.
// Landlock's rights flow down through mounts, and no mount flag takes read away.
func (f *files) keepReadSeparate() {
	f.spec.ListRoot = true
	unreadable := map[string]bool{}
	for _, m := range f.spec.Mounts {
		if m.Kind != spec.Bind || m.Rights.Has(spec.Read) {
			continue
		}
		f.spec.ListRoot = f.spec.ListRoot && (!m.Dir || m.Rights.Has(spec.List))
		if m.Rights.Has(spec.Write) && !m.Rights.Has(spec.Exec) {
			for dir := range above(m.Path) {
				unreadable[dir] = true
			}
		}
	}
	for i, m := range f.spec.Mounts {
		if unreadable[m.Path] && m.Kind != spec.Bind {
			f.spec.Mounts[i].Rights &^= spec.Read | spec.Exec
		}
	}
}

// workingDirectory is the caller's where that makes sense inside.
func (f *files) workingDirectory() string {
	dir, err := f.paths.Resolve(".")
	usable := err == nil && f.leadsToMount(dir.Real)
	switch {
	case usable && (f.workspace == "" || policy.Within(dir.Real, f.workspace)):
		return dir.Real
	case f.workspace != "" && f.leadsToMount(f.workspace):
		return f.workspace
	}
	return "/"
}

func isLinkError(err error) bool {
	_, ok := errors.AsType[*hostpath.LinkError](err)
	return ok
}
