package sandbox

import (
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// The filters that stand in for namespaces. No document names them.
const (
	filterBare         policy.Filter = "bare"
	filterBareSignals  policy.Filter = "bare-signals"
	filterBareOpen     policy.Filter = "bare-open"
	filterBareTruncate policy.Filter = "bare-truncate"
)

const needsNamespaces = "without namespaces nothing can be taken away inside a writable folder"

// bindBare turns the mounts into what holds them without namespaces.
func (f *files) bindBare() error {
	if f.tree.inWritable(f.host.State) {
		return fmt.Errorf("a writable folder contains SHarness's own state, %q, and %s; grant less, or move the state with XDG_STATE_HOME", f.host.State, needsNamespaces)
	}
	if f.spec.Home != "" && f.tree.inWritable(f.spec.Home) {
		return fmt.Errorf("a writable folder contains your home folder, %q, and %s; grant less", f.spec.Home, needsNamespaces)
	}
	f.keepWorktreeListable()
	b := &spec.Bare{Rules: rules(f.spec.Mounts)}
	b.Folder = path.Join(f.placeForFolder(b.Rules), "sharness-"+strings.ToLower(rand.Text()[:10]))
	for _, m := range f.spec.Mounts {
		f.standIn(b, m)
	}
	if door := f.confinement.Door; door != nil && door.Root != "" && len(door.Needs) > 0 {
		// It opens each folder from its root down, as it could with mounts.
		if root, err := f.paths.Resolve(door.Root); err == nil && root.Mode.IsDir() {
			b.Rules = append(b.Rules, spec.Rule{Path: root.Real, Dir: true, Rights: spec.List})
		}
	}
	f.spec.Bare, f.spec.ListRoot = b, false

	// Fast Open comes first, so that it is refused before the supervisor is asked.
	f.spec.Filters = append(slices.Clone(f.spec.Filters), policy.FilterPortsOnly, filterBare)
	if f.host.ABI < spec.ABIScopes {
		f.spec.Filters = append(f.spec.Filters, filterBareSignals)
	}
	if f.host.ABI < spec.ABIDevices {
		f.spec.Filters = append(f.spec.Filters, filterBareOpen)
	}
	if f.host.ABI < spec.ABITruncate {
		f.spec.Filters = append(f.spec.Filters, filterBareTruncate)
	}
	// The resolver's datagrams reach the door as streams.
	f.spec.Network.Listeners = slices.DeleteFunc(slices.Clone(f.spec.Network.Listeners), func(l policy.Listener) bool { return l.Network == "udp" })
	return nil
}

// keepWorktreeListable lets the names in hidden folders be listed in the worktree that the
// workspace is a part of. Otherwise its top could not be, and git would miss every new file.
func (f *files) keepWorktreeListable() {
	for i, m := range f.spec.Mounts {
		outer, _ := f.tree.enclosing(m.Path)
		if m.Kind == spec.Mask && m.Path != f.host.State && f.workspace != "" && policy.Within(f.workspace, outer.Path) && !policy.Within(f.spec.Home, outer.Path) && exists(outer.Path+"/.git") {
			f.spec.Mounts[i].Rights = spec.List
		}
	}
}

// placeForFolder prefers a short path, since a socket's has room for 107 bytes. It
// prefers /var/tmp, because /tmp is the one that another launch is likely to grant.
func (f *files) placeForFolder(granted []spec.Rule) string {
	for _, place := range []string{"/var/tmp", "/tmp", "/dev/shm"} {
		var fs unix.Statfs_t
		p, err := f.paths.Resolve(place)
		usable := err == nil && unix.Access(p.Real, unix.W_OK) == nil && unix.Statfs(p.Real, &fs) == nil && fs.Flags&unix.ST_NOEXEC == 0
		if usable && !slices.ContainsFunc(granted, func(r spec.Rule) bool { return policy.Within(p.Real, r.Path) }) {
			return p.Real
		}
	}
	return f.host.State
}

// standIn adds what takes the place of one of the sandbox's own mounts.
func (f *files) standIn(b *spec.Bare, m spec.Mount) {
	// Landlock takes a socket that the supervisor made for one from outside.
	own := func(dir string) string {
		b.Rules = append(b.Rules, spec.Rule{Path: dir, Dir: true, Rights: m.Rights | spec.Connect})
		return dir
	}
	outer, _ := f.tree.enclosing(m.Path)
	switch {
	case m.Kind == spec.Home:
		b.Home = own(m.Source)
	case m.Kind == spec.Scratch && m.Path == f.spec.Home:
		b.Home = own(path.Join(b.Folder, "home"))
	case m.Kind == spec.Scratch && m.Path == "/tmp":
		b.Temp = own(path.Join(b.Folder, "tmp"))
	case m.Kind == spec.Session:
		b.Session = own(path.Join(b.Folder, "session"))
	case m.Kind == spec.Bind && outer.Kind == spec.Session:
		b.Programs = append(b.Programs, spec.Program{Name: path.Base(m.Path), Target: m.Source})
	case m.Kind == spec.Proc:
		b.Rules = append(b.Rules, spec.Rule{Path: "/proc", Dir: true, Rights: m.Rights & spec.Read})
	case m.Kind == spec.Dev:
		for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty", "ptmx"} {
			if device, err := f.paths.Resolve("/dev/" + name); err == nil {
				b.Rules = append(b.Rules, spec.Rule{Path: device.Real, Rights: m.Rights | spec.Device})
			}
		}
	case f.spec.Home != "" && outer.Path == f.spec.Home && (m.Kind == spec.Bind || m.Kind == spec.Link):
		b.Links = append(b.Links, spec.HomeLink{Name: strings.TrimPrefix(m.Path, outer.Path+"/"), Target: m.Path})
	}
}
