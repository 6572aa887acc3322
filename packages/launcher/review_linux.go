package launcher

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/workspace/review"
)

// Reviews returns the store of pending reviews.
func (h Host) Reviews() review.Store { return review.Store(h.State.Reviews()) }

// viewFor returns a view, not yet open, if any process has a review row.
func viewFor(m *policy.Mechanisms) *sandbox.View {
	for _, c := range slices.Concat(m.Processes, m.Commands) {
		if slices.ContainsFunc(c.Mounts, func(m policy.Mount) bool { return m.Kind == policy.MountReview }) {
			return new(sandbox.View)
		}
	}
	return nil
}

// planReview finds the folders to view: whatever the app, a command or a door can
// write beneath a review row. It warns of what is written directly.
func (r *Report) planReview() error {
	if r.host.View == nil {
		return nil
	}
	all := r.everyone()
	for _, n := range r.nodes {
		if n.door.IsRemote() {
			r.Warnings = append(r.Warnings, "what "+n.door.Name+" changes on its own machine is not under review, and is made at once")
		} else if n.door.Vocabulary() != "db" {
			all = append(all, n.plan)
		}
	}
	var rows, folders []string
	for _, p := range all {
		rows = append(rows, p.Reviewed()...)
	}
	if err := r.checkDatabases(rows); err != nil {
		return err
	}
	for _, writable := range slices.Compact(slices.Sorted(slices.Values(all.Writable()))) {
		if within(writable, rows) {
			folders = append(folders, writable)
			continue
		}
		folders = append(folders, slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return !policy.Within(row, writable) })...)
		r.Warnings = append(r.Warnings, fmt.Sprintf("no review row covers the grant %q, so it can be changed at once", writable))
	}
	for _, folder := range slices.Sorted(slices.Values(folders)) {
		if within(folder, r.Reviewed) {
			continue
		}
		if err := r.checkReviewed(folder); err != nil {
			return err
		}
		r.Reviewed = append(r.Reviewed, folder)
	}
	return nil
}

// checkDatabases refuses a db door that could change a file beneath a review row.
// The door has no view, since SQLite's locks there would not meet those of other programs.
func (r *Report) checkDatabases(reviewed []string) error {
	for _, n := range r.nodes {
		switch {
		case n.door.IsRemote() || n.door.Vocabulary() != "db" || !n.changesDatabase():
		case n.door.Root != "" && within(n.door.Root, reviewed):
			return &Error{
				Exit: ExitRefused, Err: fmt.Errorf("%q is under review, but the db door would change the real file at once", n.door.Root),
				Hint: "allow only select on its tables, or add twin: true to the database to try the changes on a copy",
			}
		default:
			r.Warnings = append(r.Warnings, "the db door's changes are not under review, and are made at once; to try them on a copy, add twin: true")
		}
	}
	return nil
}

func within(path string, roots []string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return policy.Within(path, root) })
}

func (r *Report) checkReviewed(folder string) error {
	refuse := func(why, hint string) error {
		return &Error{Exit: ExitRefused, Err: fmt.Errorf("%q can be written, and cannot be put under review: %s", folder, why), Hint: hint}
	}
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return refuse("only a folder has a view", "grant the folder that it is in, or only read it")
	} else if policy.Within(r.host.State, folder) {
		return refuse("it contains SHarness's own state, where the changes are kept", "grant a folder beneath it")
	}
	const why = "a view can change only what has your own user and group"
	switch foreign := review.Foreign(folder); foreign {
	case "":
	case folder:
		return refuse(why, fmt.Sprintf("if it is yours, run `chgrp -R %d` on it, or take its group with `newgrp`", os.Getegid()))
	default:
		r.Warnings = append(r.Warnings, fmt.Sprintf("writing %q will fail with \"value too large\": %s", foreign, why))
	}
	return nil
}

func errReviewNeedsNamespaces(cause error) error {
	return &Error{
		Exit: ExitRefused, Err: fmt.Errorf("a review needs a copy-on-write view, and %w", cause),
		Hint: "`sharness-ai doctor` says how to allow them; or run without a review, on a copy of the folder",
	}
}

// openReview mounts the view, if the policy has a review row.
func (s *session) openReview() (err error) {
	if s.report.host.View == nil && s.Resume == "" {
		return nil
	} else if s.report.host.View == nil {
		return &Error{Exit: ExitRefused, Err: errors.New("only a policy with a review row can resume a review"), Hint: `add "review": ["/"] to its files`}
	}
	dir, _ := s.Host.Paths.Resolve(".") // if it is gone, the review is found by its folders
	if s.Resume == "" {
		s.review, err = s.Host.Reviews().Create(s.name, s.report.Reviewed)
	} else {
		s.review, err = s.resume(dir.Real)
	}
	if err != nil {
		return err
	}
	overlays, err := s.review.Begin(review.Summary{Command: filepath.Base(s.Command[0]), Policy: s.Chain[0].Hash(), Dir: dir.Real}, s.autorunHost(), s.watched())
	if err != nil {
		return err
	}
	if err = s.Host.view.Open(overlays); errors.Is(err, sandbox.ErrNoNamespaces) {
		return errReviewNeedsNamespaces(err)
	}
	s.review.AwaitClock()
	return err
}

func (s *session) resume(dir string) (*review.Review, error) {
	name, err := s.Host.Reviews().Find(s.Resume, dir)
	if err != nil {
		return nil, &Error{Exit: ExitRefused, Err: err, Hint: "`sharness-ai review` lists those that are pending"}
	}
	r, err := s.Host.Reviews().Open(name)
	if err != nil {
		return nil, err
	}
	// A folder that only the earlier run could write keeps its view, so that it reads the same.
	if i := slices.IndexFunc(s.report.Reviewed, func(folder string) bool { return !within(folder, r.Folders) }); i >= 0 {
		r.Close()
		return nil, &Error{
			Exit: ExitRefused, Err: fmt.Errorf("the review %s has no view of %q, only of %s", name, s.report.Reviewed[i], strings.Join(r.Folders, ", ")),
			Hint: "resume it with the workspace and the grants that it began with",
		}
	}
	return r, nil
}

// watched returns, by their real paths, the patterns that the policy watches.
func (s *session) watched() (patterns []string) {
	paths := s.Host.Paths
	home, _ := paths.Resolve("~") // where each is, or would be
	dir, _ := paths.Resolve(".")
	quoted := hostpath.Resolver{Home: policy.QuotePattern(home.Real), Dir: policy.QuotePattern(dir.Real)}
	for _, pattern := range s.mechanisms.Processes[0].Watch {
		patterns = append(patterns, quoted.Expand(pattern))
	}
	return patterns
}

// closeReview comes after every sandbox has ended. It keeps the review only if
// something changed.
func (s *session) closeReview() *Pending {
	if s.review == nil {
		return nil
	}
	defer s.review.Close()
	s.Host.view.Close()
	pending := &Pending{Name: s.review.Name}
	changes, err := s.review.Changes(s.autorunHost())
	if err == nil && len(changes) == 0 {
		pending.Name, err = "", s.review.Remove()
	}
	if err != nil {
		s.tell(err.Error())
	}
	for _, c := range changes {
		if pending.Changes++; c.RunByHost {
			pending.Careful++
		}
	}
	return pending
}
