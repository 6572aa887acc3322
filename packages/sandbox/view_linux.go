package sandbox

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/namespace"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/rename"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// RenameSpareKey returns "" for any name but that of a spare folder. A rename in a view
// first moves a folder's entries to such a one beside it, and a kill leaves them there.
// The result is the [RenameKey] of the folder that they came from.
func RenameSpareKey(name string) string { return rename.SpareKey(name) }

// RenameKey stands for a folder's name in that of its spare folder.
func RenameKey(name string) string { return rename.Key(name) }

// Open mounts the overlays, of which none lies in another. Close the view in any case.
func (v *View) Open(overlays []Overlay) (err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.holder, err = namespace.SpawnOverlayHolder()
	if err != nil {
		return err
	}
	for _, o := range overlays {
		layers := map[string][]byte{"upper": []byte(o.Upper), "work": []byte(o.Work)}
		_ = v.holder.Conn.Send(wire.Message{Kind: wire.Overlay, Text: o.Folder, Files: layers}) // the answer has the cause
		if _, err := v.holder.Conn.Expect(wire.Built); err != nil {
			return err
		}
		v.folders = append(v.folders, o.Folder)
	}
	v.opened = true
	return nil
}

// Close ends the overlay holder. The upper folders are at rest once every sandbox is closed too.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.holder != nil {
		v.holder.Close()
	}
	v.opened, v.holder, v.folders = false, nil, nil
}

// takeViews adds to s each view that its mounts reach, and returns a detached mount of each.
func (p *Plan) takeViews(s *spec.Spec) (mounts []int, err error) {
	v := p.host.View
	if v == nil && p.reviewed == nil {
		return nil, nil
	} else if v == nil || p.traits.NoReview != "" {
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
			wire.CloseAll(mounts)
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
	_ = v.holder.Conn.Send(wire.Message{Kind: wire.View, Text: folder}) // the answer has the cause
	return v.holder.Conn.Expect(wire.Built)
}
