// Package inputs keeps an app from widening a later launch by rewriting a file that
// a policy is read from.
//
// It remembers the accepted digest of each such file, and what each session can
// write, whether or not the session uses the file. While no app can write a file,
// a new digest is the person's own edit, and is accepted. Any other needs the
// person to vouch for it. A file is unknown until it is first read or written here.
package inputs

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// Guard is one user's record, and the means to find files on this host.
type Guard struct {
	State state.Dir
	Paths hostpath.Resolver
	// Own is told of each real path whose text the person has vouched for, or has written by a command.
	Own func(path string, text []byte)
}

// ChangedError is a file that the person must vouch for.
type ChangedError struct{ Input policy.Input }

func (e *ChangedError) Error() string {
	return fmt.Sprintf("the %s %q changed while an app could write it", e.Input.Kind, e.Input.Path)
}

// Accept remembers a file as it was read. Unless the person has vouched for it, it
// returns a [*ChangedError] for one that an app may have changed.
func (g Guard) Accept(in policy.Input, vouched bool) error {
	names := g.names(in.Path)
	if vouched && len(names) > 0 {
		g.own(names[0], in.Data)
	}
	return g.update(func(r state.Inputs) error {
		for _, name := range names {
			changed, err := g.changed(r, name, in)
			if err != nil {
				return err
			} else if changed && !vouched {
				return &ChangedError{in}
			} else if changed {
				err = g.State.ReplaceEarlierHashes(name, documentHash(in), g.running)
			}
			if err != nil {
				return err
			}
			accept(r, name, in.Digest())
		}
		return nil
	})
}

// own passes over a name that is a link, which an app could have led to a file of another kind.
func (g Guard) own(name string, text []byte) {
	if real := resolve(name).Real; filepath.Base(real) == filepath.Base(name) {
		g.Own(real, text)
	}
}

// accept looks at the file again, since an app may have changed it and ended after it was read.
func accept(r state.Inputs, name string, digest policy.Hash) {
	r.Files[name] = state.Accepted{Digest: digest, Changed: r.Files[name].Changed && digestAt(name) != digest}
}

func (g Guard) changed(r state.Inputs, name string, in policy.Input) (bool, error) {
	if file, known := r.Files[name]; known && file.Digest != in.Digest() {
		// An app can write the file, have it read, put it back and end, all before this check.
		if file.Changed || writable(r, name) || digestAt(name) == file.Digest {
			return true, nil
		}
	}
	earlier, err := g.State.EarlierHashes(name)
	return slices.ContainsFunc(earlier, func(hash policy.Hash) bool { return hash != documentHash(in) }), err
}

// Watch remembers a file that no launch reads yet, or that there is none at path.
func (g Guard) Watch(path string) error {
	return g.update(func(r state.Inputs) error {
		for _, name := range g.names(path) {
			if _, known := r.Files[name]; !known {
				r.Files[name] = state.Accepted{Digest: digestAt(name)}
			}
		}
		return nil
	})
}

// Rewritten is called when one of the person's own commands has written a file. The
// new text is accepted if the old one was, or if before is nil: there was no file.
func (g Guard) Rewritten(path string, before, after []byte) error {
	was := policy.Input{Data: before}.Digest()
	return g.update(func(r state.Inputs) error {
		for i, name := range g.names(path) {
			file, known := r.Files[name]
			if i == 0 && (before == nil || file.Digest == was) {
				g.own(name, after)
			}
			if !known || before == nil || file.Digest == was {
				accept(r, name, policy.Input{Data: after}.Digest())
			}
		}
		return nil
	})
}

// Begin is called before a session's app can write these real paths, and after its
// audit log is open: the log's lock tells a running session from a killed one.
func (g Guard) Begin(session string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return g.update(func(r state.Inputs) error {
		for name, file := range r.Files {
			if within(name, paths) {
				takeOwnEdit(r, name)
			} else if !file.Changed && g.gone(name) && !writable(r, name) {
				delete(r.Files, name)
			}
		}
		r.Writers[session] = paths
		return nil
	})
}

// takeOwnEdit accepts what the person did to a file since an app could last write it.
func takeOwnEdit(r state.Inputs, name string) {
	file, now := r.Files[name], digestAt(name)
	if now == file.Digest || now != unreadable && !file.Changed && !writable(r, name) {
		r.Files[name] = state.Accepted{Digest: now}
	}
}

// End is called when nothing of a session can write any more. If it never is, as
// after a kill, the next call of any method does the same.
func (g Guard) End(session string) error {
	return g.update(func(r state.Inputs) error {
		end(r, session)
		return nil
	})
}

func end(r state.Inputs, session string) {
	for name, file := range r.Files {
		if within(name, r.Writers[session]) {
			file.Changed = digestAt(name) != file.Digest
			r.Files[name] = file
		}
	}
	delete(r.Writers, session)
}

func (g Guard) update(change func(state.Inputs) error) error {
	return g.State.UpdateInputs(func(r state.Inputs) error {
		for session := range r.Writers {
			if !g.running(session) {
				end(r, session)
			}
		}
		return change(r)
	})
}

func (g Guard) running(session string) bool { return audit.IsRunning(g.State.Session(session)) }

// writable reports whether a running session can change what a name leads to.
func writable(r state.Inputs, name string) bool {
	for _, paths := range r.Writers {
		if within(name, paths) {
			return true
		}
	}
	return false
}

// documentHash is what the first release recorded in place of a digest.
func documentHash(in policy.Input) policy.Hash {
	if docs, _, err := chain.Read(in, nil); err == nil {
		return docs[0].Hash()
	}
	if text, err := in.Text(policy.MaxBytes); err == nil && in.Kind == policy.InputProfile {
		hash, _ := policy.HashJSON(text.JSON) // what has none matches no record
		return hash
	}
	return in.Digest()
}
