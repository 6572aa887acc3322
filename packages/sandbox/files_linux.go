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
	// index has, for a path, those of the tree that are it or lie beneath it. See reindex.
	index map[string][]string
	// links lead to the mounts on the host, and are made again inside.
	links []hostpath.Link
	// planned has the real paths of [Host.Planned].
	planned []string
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
	if _, shown := f.tree.Shows(p); shown {
		return true
	}
	for at, m := range f.tree {
		if m.Kind == spec.Bind && policy.Within(at, p) {
			return true
		}
	}
	return false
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
