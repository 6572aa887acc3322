package l2

import (
	"cmp"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// addFragments gives each process the mounts and filters of its fragments.
func addFragments(doors policy.Vocabularies, m *policy.Mechanisms, with []policy.Fragment) error {
	byRole := map[string]*policy.Confinement{}
	for _, list := range [][]policy.Confinement{m.Processes, m.Commands} {
		for i := range list {
			byRole[list[i].Role] = &list[i]
		}
	}
	for _, f := range with {
		c := byRole[cmp.Or(f.Role, policy.RoleApp)]
		if c == nil {
			return policy.Errorf("", "a fragment of level 1 is for %q, and no process has that role", f.Role)
		} else if c.Role == doors.SecretsDoor() && f.Mounts != nil {
			return policy.Errorf("", "a fragment of level 1 has mounts for the %s, which has no files", c.Role)
		}
		c.Mounts = append(c.Mounts, f.Mounts...)
		for _, filter := range f.Seccomp {
			if !slices.Contains(c.Seccomp, filter) {
				c.Seccomp = append(c.Seccomp, filter)
			}
		}
	}
	return nil
}
