// Package l5 compiles a sentence (level 5) to a profile with its blanks filled
// (level 4). It is pure, and its result is the same in every implementation.
package l5

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// DefaultProfile is that of a sentence which names none.
const DefaultProfile = "coding-agent"

// Compile moves the sentence's words into blanks. Absent keys stay absent.
func Compile(intent *policy.Intent) (*policy.Role, error) {
	s := intent.Contain
	role := &policy.Role{
		PBP:     policy.Version,
		Level:   4,
		Profile: cmp.Or(s.Profile, DefaultProfile),
		ID:      s.Agent,
		Blanks:  policy.Blanks{Workspace: s.Workspace, Sites: sorted(s.Sites), Secrets: s.Secrets, ProfileOptions: s.ProfileOptions},
		With:    intent.With,
	}
	if s.Budget != nil {
		role.Blanks.Caps, role.Blanks.Keys = s.Budget.Caps, policy.Keys{}
		maps.Copy(role.Blanks.Keys, s.Keys)
		maps.Copy(role.Blanks.Keys, s.Budget.Keys)
	}
	return role, nil
}

func sorted(sites []string) []string {
	sites = slices.Clone(sites) // keeps an empty list apart from an absent one
	slices.Sort(sites)
	return slices.Compact(sites)
}
