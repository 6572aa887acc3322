package launch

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
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// PlanReview finds the folders to view: whatever the sandboxes can write beneath a
// review row. It warns of what they write directly.
func (*Guard) PlanReview(plans []*sandbox.Plan, state string) (reviewed, warnings []string, _ error) {
	var rows, grants, folders []string
	for _, p := range plans {
		rows, grants = append(rows, p.Reviewed()...), append(grants, p.Writable()...)
	}
	for _, writable := range slices.Compact(slices.Sorted(slices.Values(grants))) {
		if tree.Within(writable, rows) {
			folders = append(folders, writable)
			continue
		}
		folders = append(folders, slices.DeleteFunc(slices.Clone(rows), func(row string) bool { return !policy.Within(row, writable) })...)
		warnings = append(warnings, fmt.Sprintf("no review row covers the grant %q, so it can be changed at once", writable))
	}
	for _, folder := range slices.Sorted(slices.Values(folders)) {
		if tree.Within(folder, reviewed) {
			continue
		}
		more, err := checkReviewed(folder, state)
		if err != nil {
			return nil, nil, err
		}
		reviewed, warnings = append(reviewed, folder), append(warnings, more...)
	}
	return reviewed, warnings, nil
}

func checkReviewed(folder, state string) (warnings []string, _ error) {
	refuse := func(why, hint string) error {
		return &policy.Refusal{Err: fmt.Errorf("%q can be written, and cannot be put under review: %s", folder, why), Hint: hint}
	}
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return nil, refuse("only a folder has a view", "grant the folder that it is in, or only read it")
	} else if policy.Within(state, folder) {
		return nil, refuse("it contains SHarness's own state, where the changes are kept", "grant a folder beneath it")
	}
	const why = "a view can change only what has your own user and group"
	switch foreign := review.Foreign(folder); foreign {
	case "":
	case folder:
		return nil, refuse(why, fmt.Sprintf("if it is yours, run `chgrp -R %d` on it, or take its group with `newgrp`", os.Getegid()))
	default:
		warnings = append(warnings, fmt.Sprintf("writing %q will fail with \"value too large\": %s", foreign, why))
	}
	return warnings, nil
}

func (g *Guard) reviews() review.Store {
	return review.Store(filepath.Join(g.launch.Host.State, "v1", "reviews"))
}

// OpenView mounts the view, if the policy has a review row.
func (g *Guard) OpenView() (err error) {
	if g.launch.Host.View == nil && g.Resume == "" {
		return nil
	} else if g.launch.Host.View == nil {
		return &policy.Refusal{Err: errors.New("only a policy with a review row can resume a review"), Hint: `add "review": ["/"] to its files`}
	}
	dir, _ := g.launch.Host.Paths.Resolve(".") // if it is gone, the review is found by its folders
	if g.Resume == "" {
		g.review, err = g.reviews().Create(g.launch.Name, g.launch.Reviewed)
	} else {
		g.review, err = g.resume(dir.Real)
	}
	if err != nil {
		return err
	}
	overlays, err := g.review.Begin(review.Summary{Command: g.launch.Command, Policy: g.launch.Policy, Dir: dir.Real}, g.autorunHost(), g.watchedPatterns())
	if err != nil {
		return err
	}
	err = g.launch.Host.View.Open(overlays)
	g.review.AwaitClock()
	return err
}

func (g *Guard) resume(dir string) (*review.Review, error) {
	name, err := g.reviews().Find(g.Resume, dir)
	if err != nil {
		return nil, &policy.Refusal{Err: err, Hint: "`sharness-ai review` lists those that are pending"}
	}
	r, err := g.reviews().Open(name)
	if err != nil {
		return nil, err
	}
	// A folder that only the earlier run could write keeps its view, so that it reads the same.
	if i := slices.IndexFunc(g.launch.Reviewed, func(folder string) bool { return !tree.Within(folder, r.Folders) }); i >= 0 {
		r.Close()
		return nil, &policy.Refusal{
			Err:  fmt.Errorf("the review %s has no view of %q, only of %s", name, g.launch.Reviewed[i], strings.Join(r.Folders, ", ")),
			Hint: "resume it with the workspace and the grants that it began with",
		}
	}
	return r, nil
}

// watchedPatterns returns, by their real paths, the patterns that the policy watches.
func (g *Guard) watchedPatterns() (patterns []string) {
	paths := g.launch.Host.Paths
	home, _ := paths.Resolve("~") // where each is, or would be
	dir, _ := paths.Resolve(".")
	quoted := hostpath.Resolver{Home: policy.QuotePattern(home.Real), Dir: policy.QuotePattern(dir.Real)}
	for _, pattern := range g.launch.Mechanisms.Processes[0].Watch {
		patterns = append(patterns, quoted.Expand(pattern))
	}
	return patterns
}

// closeReview comes after every sandbox has ended. It keeps the review only if
// something changed.
func (g *Guard) closeReview() {
	if g.review == nil {
		return
	}
	defer g.review.Close()
	g.launch.Host.View.Close()
	pending := &Pending{Name: g.review.Name}
	changes, err := g.review.Changes(g.autorunHost())
	if err == nil && len(changes) == 0 {
		pending.Name, err = "", g.review.Remove()
	}
	if err != nil {
		g.launch.Tell(err.Error())
	}
	for _, c := range changes {
		pending.Changes++
		if c.RunByHost {
			pending.RunByHost++
		}
	}
	g.Review = pending
}
