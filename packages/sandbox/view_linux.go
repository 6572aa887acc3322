package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/birth"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/rename"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// Overlay is one folder of a [View]. All three are real paths.
type Overlay struct {
	// Folder is shown, and never written.
	Folder string
	// Upper takes the changes, in overlayfs's format with user.overlay attributes.
	// Work is overlayfs's own, on the same file system.
	Upper, Work string
}

// RenameSpareKey returns "" for any name but that of a spare folder. A rename in a view
// first moves a folder's entries to such a one beside it, and a kill leaves them there.
// The result is the [RenameKey] of the folder that they came from.
func RenameSpareKey(name string) string { return rename.SpareKey(name) }

// RenameKey stands for a folder's name in that of its spare folder.
func RenameKey(name string) string { return rename.Key(name) }

// View is a copy-on-write view of some folders, shared by every sandbox whose
// [Host] has it. Two mounts of the same layers would not see each other's changes,
// so one process, the keeper, mounts each once and hands out copies of the mount.
//
// No sandbox can be built on the zero value before [View.Open].
type View struct {
	mu      sync.Mutex // guards the rest, and each exchange with the keeper
	opened  bool
	keeper  *Sandbox
	folders []string
}

// Open mounts the overlays, of which none lies in another. Close the view in any case.
func (v *View) Open(overlays []Overlay) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.keeper = &Sandbox{pid1: spawn(birth.Shape{Keeper: true, HostNetwork: true}, []*os.File{os.Stderr, os.Stderr, os.Stderr})}
	if <-v.keeper.started; v.keeper.err != nil {
		return v.keeper.err
	}
	for _, o := range overlays {
		layers := map[string][]byte{"upper": []byte(o.Upper), "work": []byte(o.Work)}
		_ = v.keeper.conn.Send(wire.Message{Kind: wire.Keep, Text: o.Folder, Files: layers}) // the answer has the cause
		if _, err := v.keeper.expect(wire.Built); err != nil {
			return err
		}
		v.folders = append(v.folders, o.Folder)
	}
	v.opened = true
	return nil
}

// Close ends the keeper. The upper folders are at rest once every sandbox is closed too.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.keeper != nil {
		v.keeper.Close()
	}
	v.opened, v.keeper, v.folders = false, nil, nil
}

// everyID maps each id of the caller's user namespace to itself, since overlayfs
// copies no file whose owner or group has no mapping.
func everyID(file string) string {
	own, _ := os.ReadFile("/proc/self/" + file) // an empty map is refused
	var all strings.Builder
	for line := range strings.Lines(string(own)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			fmt.Fprintln(&all, fields[0], fields[0], fields[2])
		}
	}
	return all.String()
}

// Reviewed returns the real paths beneath which the document wants writes kept
// aside. If there are any, the plan is built only with an open [View].
func (p *Plan) Reviewed() []string { return p.reviewed }

func (f *files) addReviews() error {
	for _, m := range f.confinement.Mounts {
		if m.Kind != policy.MountReview {
			continue
		}
		for _, at := range f.paths.Meanings(m.Path) {
			if err := f.addReview(m, at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *files) addReview(m policy.Mount, at string) error {
	s := subject{m.Kind, m.Path}
	p, err := f.paths.Resolve(at)
	if err != nil && (isLinkError(err) || !hostpath.Missing(err) || f.tree.inWritable(p.Real)) {
		return fmt.Errorf("%q cannot be put under review: %w", m.Path, err)
	}
	if f.reviewed = append(f.reviewed, p.Real); f.host.Bare {
		f.cannotHold(s, policy.Row{Op: policy.OpReview, Resource: m.Path}.String(), "a copy-on-write view needs user namespaces")
		return nil
	}
	f.holds[s] = policy.Hold{HeldBy: "overlayfs", Barrier: policy.Boundary}
	if rights, shown := f.tree.shows(p.Real); shown && f.tree.inWritable(p.Real) { // so that the folders above it are pinned
		f.tree[p.Real] = spec.Mount{Kind: spec.Bind, Path: p.Real, Source: p.Real, Dir: p.Mode.IsDir(), Rights: rights}
		f.holds[s] = policy.Hold{HeldBy: "overlayfs", Barrier: policy.Setting, Note: heldByMask.Note}
	}
	return nil
}

// takeViews adds to s each view that its mounts reach, and returns a detached mount of each.
func (p *Plan) takeViews(s *spec.Spec) (mounts []int, err error) {
	v := p.host.View
	if v == nil && p.reviewed == nil {
		return nil, nil
	} else if v == nil || s.Bare != nil {
		return nil, errors.New("the policy has a review row, and this sandbox has no view")
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.opened {
		return nil, errors.New("the review's view is not open")
	}
	for _, folder := range v.folders {
		if !slices.ContainsFunc(s.Mounts, func(m spec.Mount) bool {
			return m.OfHost() && (policy.Within(m.Source, folder) || policy.Within(folder, m.Source))
		}) {
			continue
		}
		fds, err := v.mountOf(folder, s)
		if err != nil {
			closeAll(mounts)
			return nil, err
		}
		s.Views, mounts = append(s.Views, folder), append(mounts, fds...)
	}
	if s.Views != nil && !s.Alone {
		s.Filters = append(slices.Clip(s.Filters), spec.FilterRenames)
	}
	return mounts, nil
}

func (v *View) mountOf(folder string, s *spec.Spec) ([]int, error) {
	for _, m := range s.Mounts {
		if m.Kind == spec.Bind && m.Rights.Has(spec.Connect|spec.Device) && policy.Within(m.Source, folder) {
			return nil, fmt.Errorf("%q lies in %q, which is under review, and a view passes on no socket or device; move it out", m.Source, folder)
		}
	}
	_ = v.keeper.conn.Send(wire.Message{Kind: wire.View, Text: folder}) // the answer has the cause
	return v.keeper.expect(wire.Built)
}

func closeAll(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}
