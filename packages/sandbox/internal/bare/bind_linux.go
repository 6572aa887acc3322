package bare

import (
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// The filters that close what an older Landlock leaves open. No document names them.
const (
	filterBareSignals  policy.Filter = "bare-signals"
	filterBareOpen     policy.Filter = "bare-open"
	filterBareTruncate policy.Filter = "bare-truncate"
)

const needsNamespaces = "without namespaces nothing can be taken away inside a writable folder"

// Complete makes no mounts. Landlock rules, real folders and links take their place.
func (Backend) Complete(d *spec.Draft) ([]spec.Mount, error) {
	s, mounts := d.Spec, d.Settle()
	if d.Tree.InWritable(d.State) {
		return nil, fmt.Errorf("a writable folder contains SHarness's own state, %q, and %s; grant less, or move the state with XDG_STATE_HOME", d.State, needsNamespaces)
	}
	if d.Spec.Home != "" && d.Tree.InWritable(d.Spec.Home) {
		return nil, fmt.Errorf("a writable folder contains your home folder, %q, and %s; grant less", d.Spec.Home, needsNamespaces)
	}
	if slices.ContainsFunc(mounts, func(m spec.Mount) bool { return m.Served }) {
		return nil, fmt.Errorf("%w: a mount needs namespaces", spec.ErrNoFUSE)
	}
	keepWorktreeListable(d, mounts)
	s.Rules = rules(mounts)
	s.Bare.GivenHome = d.Paths.Home
	s.Bare.Folder = path.Join(placeForFolder(d, s.Rules), "sharness-"+strings.ToLower(rand.Text()[:10]))
	for _, m := range mounts {
		replaceMount(d, m)
		s.Bare.Places = append(s.Bare.Places, m.Path)
	}
	if d.ServedRoot != "" { // its door opens each folder from there down, as it could with mounts
		if root, err := d.Paths.Resolve(d.ServedRoot); err == nil && root.Mode.IsDir() {
			s.Rules = append(s.Rules, spec.Rule{Path: root.Real, Dir: true, Rights: spec.List})
		}
	}
	for i := range s.Rules {
		s.Rules[i].Optional = true // a sibling of something hidden may go before the rule is made
	}
	if s.HomeAt != "" {
		s.Private = []string{s.HomeAt} // every other folder is the host's, where a stray write is refused
	}
	s.DenyTCP = true // the broker makes the connections

	// Fast Open comes first, so that it is refused before the supervisor is asked.
	s.Filters = append(slices.Clone(s.Filters), policy.FilterPortsOnly, spec.FilterBare)
	if s.ABI < spec.ABIScopes {
		s.Filters = append(s.Filters, filterBareSignals)
	}
	if s.ABI < spec.ABIDevices {
		s.Filters = append(s.Filters, filterBareOpen)
	}
	if s.ABI < spec.ABITruncate {
		s.Filters = append(s.Filters, filterBareTruncate)
	}
	// The resolver's datagrams reach the door as streams.
	s.Network.Listeners = slices.DeleteFunc(slices.Clone(s.Network.Listeners), func(l policy.Listener) bool { return l.Network == "udp" })
	return mounts, nil
}

// keepWorktreeListable lets the names in hidden folders be listed in the worktree that the
// workspace is a part of. Otherwise its top could not be, and git would miss every new file.
func keepWorktreeListable(d *spec.Draft, mounts []spec.Mount) {
	for i, m := range mounts {
		outer, _ := d.Tree.Enclosing(m.Path)
		if m.Kind == spec.Mask && m.Path != d.State && d.Workspace != "" && policy.Within(d.Workspace, outer.Path) && !policy.Within(d.Spec.Home, outer.Path) && hostfs.Exists(outer.Path+"/.git") {
			mounts[i].Rights = spec.List
		}
	}
}

// placeForFolder prefers a short path, since a socket's has room for 107 bytes. It
// prefers /var/tmp, because /tmp is the one that another launch is likely to grant.
func placeForFolder(d *spec.Draft, granted []spec.Rule) string {
	for _, place := range []string{"/var/tmp", "/tmp", "/dev/shm"} {
		var fs unix.Statfs_t
		p, err := d.Paths.Resolve(place)
		usable := err == nil && unix.Access(p.Real, unix.W_OK) == nil && unix.Statfs(p.Real, &fs) == nil && fs.Flags&unix.ST_NOEXEC == 0
		if usable && !slices.ContainsFunc(granted, func(r spec.Rule) bool { return policy.Within(p.Real, r.Path) }) {
			return p.Real
		}
	}
	return d.State
}

// replaceMount adds what takes the place of one of the sandbox's own mounts.
func replaceMount(d *spec.Draft, m spec.Mount) {
	s, b := d.Spec, &d.Spec.Bare
	// Landlock takes a socket that the supervisor made for one from outside.
	own := func(dir string) string {
		s.Rules = append(s.Rules, spec.Rule{Path: dir, Dir: true, Rights: m.Rights | spec.Connect})
		return dir
	}
	outer, _ := d.Tree.Enclosing(m.Path)
	switch {
	case m.Kind == spec.Home:
		s.HomeAt = own(m.Source)
	case m.Kind == spec.Scratch && m.Path == s.Home:
		s.HomeAt = own(path.Join(b.Folder, "home"))
	case m.Kind == spec.Scratch && m.Path == "/tmp":
		b.Temp = own(path.Join(b.Folder, "tmp"))
	case m.Kind == spec.Session:
		s.Session = own(path.Join(b.Folder, "session"))
	case m.Kind == spec.Bind && outer.Kind == spec.Session:
		b.Programs = append(b.Programs, spec.Symlink{Name: path.Base(m.Path), Target: m.Source})
	case m.Kind == spec.Proc:
		s.Rules = append(s.Rules, spec.Rule{Path: "/proc", Dir: true, Rights: m.Rights & spec.Read})
	case m.Kind == spec.Dev:
		for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty", "ptmx"} {
			if device, err := d.Paths.Resolve("/dev/" + name); err == nil {
				s.Rules = append(s.Rules, spec.Rule{Path: device.Real, Rights: m.Rights | spec.Device})
			}
		}
	case s.Home != "" && outer.Path == s.Home && (m.Kind == spec.Bind || m.Kind == spec.Link):
		s.HomeLinks = append(s.HomeLinks, spec.Symlink{Name: strings.TrimPrefix(m.Path, outer.Path+"/"), Target: m.Path})
	}
}
