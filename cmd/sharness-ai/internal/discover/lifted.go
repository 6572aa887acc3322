package discover

import (
	"io/fs"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/places"
	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// maxSearched bounds the search of a replaced folder for a credential's name.
const maxSearched = 2000

// Ignored returns the chain's patterns that hide what git ignores above the workspace.
func Ignored(c chain.Chain) (patterns []string) {
	if nouns := chain.Body[*policy.Nouns](c); nouns != nil {
		for _, f := range nouns.With {
			if f.Notes == ignoredNotes {
				patterns = append(patterns, f.Files.Hide...)
			}
		}
	}
	return patterns
}

// JudgeLifted returns a [launcher.Launch.Lifted]. A path may show if it was hidden only because
// git ignores it, and has no credential's name. top is that of the worktree, if it is known.
func JudgeLifted(c chain.Chain, host launcher.Host, top string) func(string) (bool, string) {
	f, ignored := finder{paths: host.Paths}, Ignored(c)
	chosen := sync.OnceValue(func() []string { return hiddenByChoice(c, host, ignored) })
	if ignored != nil {
		chosen() // now, since a file in a replaced folder may not be back when its mask is lifted
	}
	remade, secret := places.Remade.Words(), slices.Concat(places.SecretName.Words(), places.SecretPattern.Words())
	return func(p string) (mayShow bool, hint string) {
		if slices.ContainsFunc(chosen(), func(hidden string) bool { return policy.Within(hidden, p) || policy.Within(p, hidden) }) {
			return false, "start it again; to replace a file while a session runs, keep it in a folder that stays, and hide that folder"
		}
		isIgnored := slices.Contains(ignored, f.hidePattern(p))
		hint = "start it again; if the app may read it, add --read " + say.Word(p)
		if isIgnored && top != "" {
			hint += ", or --workspace " + say.Word(top)
		}
		return isIgnored && !hasSecretName(p, secret, remade), hint
	}
}

// hiddenByChoice returns the real paths that the chain would hide without the ignored patterns.
// If it cannot tell, that is "/".
func hiddenByChoice(c chain.Chain, host launcher.Host, ignored []string) []string {
	var patterns []string
	for _, m := range chain.Body[*policy.Mechanisms](c).Processes[0].Mounts {
		if m.Kind == policy.MountHide && !slices.Contains(ignored, m.Path) {
			patterns = append(patterns, m.Path)
		}
	}
	if ignored != nil { // a flag, a layer or a database may have one of the very same patterns
		nouns := *chain.Body[*policy.Nouns](c)
		nouns.With = slices.DeleteFunc(slices.Clone(nouns.With), func(f policy.Fragment) bool { return f.Notes == ignoredNotes })
		manifest, err := l3.Compile(c.Doors(), &nouns)
		if err != nil {
			return []string{"/"}
		}
		rows := manifest.App.Rows
		for _, layer := range chain.Body[*policy.Manifest](c).Layers {
			rows = slices.Concat(rows, layer.App.Rows)
		}
		for _, f := range nouns.With {
			rows = append(rows, f.Rows...)
			for _, m := range f.Mounts {
				rows = append(rows, policy.Row{Op: policy.Op(m.Kind), Resource: m.Path})
			}
		}
		for _, row := range rows {
			if row.Op == policy.OpHide && slices.Contains(ignored, row.Resource) {
				patterns = append(patterns, row.Resource)
			}
		}
	}
	paths, hidden := host.PathsFor(c), []string{string(host.State)}
	paths.Written = nil // following any link is safe here: it can only hide more
	for _, pattern := range patterns {
		matches, _ := paths.Glob(pattern) // the launcher refuses a bad one
		for _, match := range matches {
			target, _ := paths.Resolve(match) // as far as it leads
			hidden = append(hidden, match, target.Real)
		}
	}
	return hidden
}

// hasSecretName reports whether p, or something beneath it, is named like a credential.
func hasSecretName(p string, secret, remade []string) (found bool) {
	left := maxSearched
	_ = filepath.WalkDir(p, func(at string, entry fs.DirEntry, _ error) error { // what cannot be listed here cannot be listed inside
		name := filepath.Base(at)
		found, left = matchesAny(secret, name), left-1
		if found || left == 0 {
			return fs.SkipAll
		} else if entry != nil && entry.IsDir() && matchesAny(remade, name) {
			return fs.SkipDir
		}
		return nil
	})
	return found
}
