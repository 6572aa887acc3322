// Package l5 compiles a sentence (level 5) to a profile with its blanks filled
// (level 4). It is pure, and its result is the same in every implementation.
package l5

import (
	"cmp"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

const defaultProfile = "coding-agent"

// Compile moves the sentence's words into blanks. Absent keys stay absent.
func Compile(intent *policy.Intent) (*policy.Role, error) {
	s := intent.Contain
	sites := slices.Clone(s.Sites) // keeps an empty list apart from an absent one
	slices.Sort(sites)
	role := &policy.Role{
		PBP:     policy.Version,
		Level:   4,
		Profile: cmp.Or(s.Profile, defaultProfile),
		ID:      s.Agent,
		Blanks:  policy.Blanks{Workspace: s.Workspace, Sites: slices.Compact(sites), Secrets: s.Secrets, Model: s.Model},
		With:    intent.With,
	}
	if s.Budget != nil {
		role.Blanks.Budget = *s.Budget
	}
	return role, nil
}
