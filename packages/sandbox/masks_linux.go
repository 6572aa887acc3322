package sandbox

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// maxMasks bounds the paths that one sandbox hides.
const maxMasks = 10000

var heldByMask = policy.Hold{
	HeldBy: "mounts", Barrier: policy.Setting,
	Note: "a mount inside a writable folder: it is lost if the host replaces the path, and does not cover a hard link or a copy",
}

var hiddenByMask = policy.Hold{
	HeldBy: "mounts", Barrier: policy.Setting,
	Note: "a mount inside a writable folder: the session stops if the host replaces the path, and it does not cover a hard link or a copy",
}

// canMask reports whether the back end can take rights away inside a writable folder.
func (f *files) canMask() bool { return f.traits.NoMasks == "" }

// addMasks takes rights away beneath the grants.
func (f *files) addMasks() error {
	f.reindex()
	hidden := 0
	for _, m := range f.confinement.Mounts {
		switch m.Kind {
		case policy.MountReadOnly, policy.MountShield:
			for _, at := range f.paths.Meanings(m.Path) {
				f.makeReadOnly(m, at)
			}
		case policy.MountHide:
			matches, err := f.paths.Glob(m.Path)
			if err != nil {
				return fmt.Errorf("%q cannot be hidden: %w", m.Path, err)
			}
			for _, file := range f.planned {
				if f.paths.Matches(m.Path, file) {
					matches = append(matches, file)
				}
			}
			hidden += len(matches)
			if hidden > maxMasks {
				return fmt.Errorf("%q cannot be hidden: more than %d paths match; hide their folder instead", m.Path, maxMasks)
			}
			s := subject{m.Kind, m.Path}
			if f.holds[s], err = f.hideAll(matches); err != nil {
				return fmt.Errorf("%q cannot be hidden: %w", m.Path, err)
			}
			if !f.canMask() && f.holds[s] == hiddenByMask {
				f.cannotHold(s, policy.Row{Op: policy.OpHide, Resource: m.Path}.String(), f.traits.NoMasks)
			}
		}
	}
	f.hide(f.host.State)
	f.hideCredentials()
	return nil
}

func (f *files) hideAll(matches []string) (policy.Hold, error) {
	paths := f.paths
	paths.Written = nil // following any link is safe here: it can only hide more
	hold := nothingToHold("it matches nothing now, and what appears later is not hidden")
	for _, match := range matches {
		target, err := paths.Resolve(match)
		if err != nil && !slices.Contains(f.planned, match) {
			// A folder that can be listed but not searched gives such a match.
			if err := hostpath.Closed(target.Real, err); err != nil {
				return hold, err
			}
			continue
		}
		f.hide(target.Real)
		if hold != hiddenByMask {
			hold = f.traits.Mask
		}
		if pinned := f.pinLinks(target); pinned || f.tree.InWritable(target.Real) {
			hold = hiddenByMask
		}
	}
	return hold, nil
}

// pinLinks keeps in place each link that leads to a mask and that the app could
// remove, since the next launch would then not find what to hide. It reports
// whether there is one.
func (f *files) pinLinks(target hostpath.Path) (found bool) {
	if m, _ := f.tree.Covering(target.Real); m.Kind != spec.Mask && !f.tree.InWritable(target.Real) {
		return false
	}
	for _, link := range target.Links {
		if !f.tree.InWritable(link.At) {
			continue
		}
		found = true
		if f.canMask() {
			f.put(spec.Mount{Kind: spec.PinnedLink, Path: link.At, Source: link.At})
		}
	}
	return found
}

// hide masks a real path, and with it every grant beneath it.
func (f *files) hide(p string) {
	var stat unix.Stat_t
	missing := unix.Stat(p, &stat) != nil
	if missing && !slices.Contains(f.planned, p) || !f.canMask() && f.tree.InWritable(p) {
		return
	} else if missing { // the caller makes it only where it could be read or written
		if rights, _ := f.tree.Shows(p); rights.Has(spec.Read | spec.Write | spec.Exec) {
			f.put(spec.Mount{Kind: spec.Mask, Path: p})
		}
		return
	}
	isDir := stat.Mode&unix.S_IFMT == unix.S_IFDIR
	for at, m := range f.within(p) {
		if isDir && (m.Kind == spec.Bind || m.Kind == spec.PinnedLink) && at != p && m.Source == at {
			delete(f.tree, at)
		}
	}
	closed := func(mode uint32) bool { return unix.Access(p, mode) != nil }
	closedAlready := int(stat.Uid) != os.Getuid() && closed(unix.R_OK) && closed(unix.W_OK) && (!isDir || f.traits.SearchReveals && closed(unix.X_OK))
	if _, shown := f.tree.Shows(p); shown && !closedAlready {
		f.put(spec.Mount{Kind: spec.Mask, Path: p, Dir: isDir})
	}
}

func (f *files) makeReadOnly(m policy.Mount, at string) {
	s := subject{m.Kind, m.Path}
	p, err := f.paths.Resolve(at)
	inWritable := f.tree.InWritable(p.Real)
	if isLinkError(err) || inWritable && (err != nil || !f.canMask()) {
		why := f.traits.NoMasks
		if isLinkError(err) || f.canMask() && !hostpath.Missing(err) {
			why = err.Error()
		} else if f.canMask() {
			why = "it does not exist, and the app can make it; create it first"
		}
		if m.Kind == policy.MountShield {
			f.holds[s] = policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: why}
		} else {
			f.cannotHold(s, policy.Row{Op: policy.OpReadOnly, Resource: m.Path}.String(), why)
		}
		return
	}
	if rights, _ := f.tree.Shows(p.Real); rights.Has(spec.Write) && err == nil {
		f.put(spec.Mount{Kind: spec.Bind, Path: p.Real, Source: p.Real, Dir: p.Mode.IsDir(), Rights: rights})
	}
	for at, mount := range f.within(p.Real) {
		if mount.Kind == spec.Bind {
			mount.Rights &^= spec.Write
			f.tree[at] = mount
		}
	}
	if earlier, ok := f.holds[s]; ok && earlier.Barrier != policy.Boundary { // the weaker of a row's meanings counts
		return
	}
	f.holds[s] = f.traits.Mask
	if inWritable {
		f.holds[s] = heldByMask
	}
}
