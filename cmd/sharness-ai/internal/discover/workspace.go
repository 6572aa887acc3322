package discover

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/places"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// WorkspaceInfo is what matters about a workspace that the person did not name.
type WorkspaceInfo struct {
	// Unfit, if set, says what the folder holds that no app should get by accident.
	Unfit string
	// Top, if set, is the top of the worktree that the folder lies in, and is fit to be the workspace.
	Top string
}

// Survey looks at the workspace of intent, which is a real path.
func Survey(intent *policy.Intent, host launcher.Host) (WorkspaceInfo, error) {
	f, err := newFinder(intent, host)
	if f == nil || !f.hasWorkspace || policy.Within(f.home, f.workspace) { // the launch refuses the home in any case
		return WorkspaceInfo{}, err
	}
	if unfit := f.unfit(f.workspace); unfit != "" {
		return WorkspaceInfo{Unfit: unfit}, nil
	}
	common, err := f.findRepository()
	if err != nil || common == "" || !f.partOfWorktree() || f.unfit(f.top) != "" {
		return WorkspaceInfo{}, err
	}
	return WorkspaceInfo{Top: f.top}, nil
}

// unfit returns what a real folder holds, if that is keys, settings or programs.
func (f *finder) unfit(folder string) string {
	const keys, settings = "keys or sign-ins", "settings or programs that your own tools obey"
	getenv, paths := f.host.Getenv, f.host.Paths.Remembering()
	paths.Written = nil // following any link is safe here: it can only refuse more
	// find returns the first of the places that the folder is related to. One that holds the home tells nothing.
	find := func(names []string, related func(folder, place string) bool) string {
		for _, name := range names {
			if p, _ := paths.Resolve(name); !policy.Within(f.home, p.Real) && related(folder, p.Real) { // where it is, or would be
				return name
			}
		}
		return ""
	}
	same := func(folder, place string) bool { return folder == place }
	holds := func(folder, place string) bool { return policy.Within(place, folder) }
	beneath := func(folder, place string) bool { return folder != place && policy.Within(folder, place) }
	secret, trusted := places.Secret.Paths(getenv), places.Trusted.Paths(getenv)
	isSecretName := func(name string) bool { return slices.Contains(places.SecretName.Words(), name) }
	switch {
	case find(places.Projects.Paths(getenv), beneath) != "":
		return ""
	// What a variable or PATH names may well lie in a project, so only the folder itself and what is in it count.
	case find(append(places.SecretVariable.Values(getenv), secret...), policy.Within) != "", slices.ContainsFunc(strings.Split(folder, "/"), isSecretName):
		return keys
	case find(append(places.TrustedVariable.Values(getenv), trusted...), policy.Within) != "":
		return settings
	case find(slices.DeleteFunc(filepath.SplitList(getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) }), same) != "":
		return "programs on your PATH"
	}
	if name := find(secret, holds); name != "" {
		return keys + ", as " + name
	}
	if name := find(trusted, holds); name != "" {
		return settings + ", as " + name
	}
	return ""
}
