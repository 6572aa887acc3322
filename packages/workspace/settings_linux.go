package workspace

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// multiValuedKeys are the keys of which git takes every value, and not the last.
var multiValuedKeys = []string{"include.path", "includeif.path", "remote.url", "remote.pushurl", "credential.helper", "http.extraheader", "url.insteadof", "url.pushinsteadof"}

// replaces reports whether giving git one setting would remove another.
func replaces(later, earlier gitconfig.Setting) bool {
	return later == earlier || later.Name() == earlier.Name() && !slices.Contains(multiValuedKeys, later.Key)
}

// settingsOf returns the settings that some changes of one file come to.
func settingsOf(held []Held) (all []gitconfig.Setting) {
	for _, h := range held {
		all = slices.DeleteFunc(all, func(earlier gitconfig.Setting) bool {
			return slices.ContainsFunc(h.Settings, func(later gitconfig.Setting) bool { return replaces(later, earlier) })
		})
		all = append(all, h.Settings...)
	}
	return all
}

// superseded returns a test for the settings of a held change that have been given another value in their file since.
func (k Keeper) superseded(h Held, now tree.Node) func(gitconfig.Setting) bool {
	read := func(n tree.Node) []gitconfig.Setting {
		text, _ := tree.Read(k.stored(true), h.Path, n, maxSettings) // an unreadable file has no settings
		settings, _ := gitconfig.Parse(string(text))
		return settings
	}
	left, present := read(h.Left), read(now)
	return func(held gitconfig.Setting) bool {
		return slices.ContainsFunc(present, func(s gitconfig.Setting) bool { return s != held && replaces(s, held) && !slices.Contains(left, s) })
	}
}

const maxSettings = 16 << 20

// dropSuperseded lets the last write of a setting win, as it would outside.
func (r *Run) dropSuperseded(now tree.Snapshot) {
	var kept []Held
	for _, h := range r.Held {
		if h.Settings != nil {
			left := slices.DeleteFunc(slices.Clone(h.Settings), r.keeper.superseded(h, now.At(h.Path)))
			h.Settings, h.Trimmed = left, h.Trimmed || len(left) < len(h.Settings)
		}
		if h.Settings == nil || len(h.Settings) > 0 {
			kept = append(kept, h)
		}
	}
	r.Held = kept
}
