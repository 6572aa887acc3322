package l1

import (
	"path"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// root is the app's file system as a launch would build it here, for a form
// that has mounts and nothing else.
type root struct {
	sandbox.Layout
	*source
	hold func(policy.Row) policy.Hold
	// kept are the places to mount, in order.
	kept []sandbox.Place
	at   map[string]sandbox.Place
	// omitted says why a grant is not among them.
	omitted map[string]string
}

const boundNote = "paths were resolved and patterns matched on this host, now; translate again when they change"

// newRoot binds the source. Unfit returns why the form cannot mount a grant, or "".
func newRoot(s *source, unfit func(sandbox.Place) string) (*root, error) {
	r := &root{source: s, at: map[string]sandbox.Place{}, omitted: map[string]string{}}
	var err error
	if r.Layout, r.hold, err = s.bind(); err != nil {
		return nil, err
	}
	for _, p := range r.Places {
		outer := r.covering(path.Dir(p.Path))
		r.at[p.Path] = p
		why := ""
		switch {
		case p.Kind == policy.MountHide:
			why = r.omitted[outer.Path] // there is nothing to mask
		case p.Kind != policy.MountBind:
		case outer.Kind == policy.MountBind && r.omitted[outer.Path] == "" && !p.Device: // it may take a right away
		case !p.Read && !p.Exec && (p.Dir || !p.Connect):
			why = "a mount cannot be kept from being read, so it is left out; a read row would bring it in"
		default:
			why = unfit(p)
		}
		r.omitted[p.Path] = why
		if why == "" {
			r.kept = append(r.kept, p)
		}
	}
	return r, nil
}

// covering returns the place that a real path is, or lies in.
func (r *root) covering(real string) sandbox.Place {
	for ; real != path.Dir(real); real = path.Dir(real) {
		if p, ok := r.at[real]; ok {
			return p
		}
	}
	return sandbox.Place{}
}

// judge is for the rows of which [isPath] holds.
func (r *root) judge(row chain.Row) vocabulary.Verdict {
	if hold := r.hold(row.Row); hold.Barrier == policy.Expectation {
		return vocabulary.More(hold.Note)
	} else if row.Op == policy.OpHide || row.Op == policy.OpReadOnly || row.Op == policy.OpShield {
		return vocabulary.AsWritten
	}
	resolved, err := r.Host.Paths.Resolve(row.Resource)
	if err != nil && resolved.Mode == 0 {
		return r.judgePlace(sandbox.Place{})
	} else if resolved.Real != "/" {
		return r.judgePlace(r.covering(resolved.Real))
	}
	worst := vocabulary.AsWritten
	for _, p := range r.Places { // the root is granted entry by entry
		if v := r.judgePlace(p); path.Dir(p.Path) == "/" && (v.Fate == vocabulary.Wider || worst == vocabulary.AsWritten) {
			worst = v
		}
	}
	return worst
}

func (r *root) judgePlace(p sandbox.Place) vocabulary.Verdict {
	switch {
	case p.Kind != policy.MountBind: // it is missing, hidden or private, as in a launch
		return vocabulary.AsWritten
	case r.omitted[p.Path] != "":
		return vocabulary.Less(r.omitted[p.Path])
	case !p.Exec && (p.Dir || p.Read && !p.Device):
		return vocabulary.More("a mount cannot be made noexec, so a program there can be run")
	case !p.Read && p.Dir:
		return vocabulary.More("the folder can also be listed")
	}
	return vocabulary.AsWritten
}
