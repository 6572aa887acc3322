package l4

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Profiles returns the names of the built-in profiles, sorted.
func Profiles() []string { return profilesIn(nil) }

// ProfileOf returns the profile that a document names: the one that a fragment
// defines, or a built-in one. The caller may change it.
func ProfileOf(role *policy.Role) (*policy.Profile, error) { return profileIn(nil, role) }

func profileIn(release policy.Builtins, role *policy.Role) (*policy.Profile, error) {
	text, err := definition(release, role)
	if err != nil {
		return nil, err
	}
	var p policy.Profile
	if err := json.Unmarshal(text, &p, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("the profile %s: %w", role.Profile, err)
	}
	return &p, nil
}

func definition(release policy.Builtins, role *policy.Role) ([]byte, error) {
	names := profilesIn(release)
	var own *policy.Profile
	for i, f := range role.With {
		at := fmt.Sprintf("/with/%d/profile", i)
		switch {
		case f.Profile == nil:
			continue
		case own != nil:
			return nil, policy.Errorf(at, "is a second profile; a document has one")
		case slices.Contains(names, f.Profile.Name): // reports would show a name that people trust
			return nil, policy.Errorf(at+"/name", "%q is a built-in profile; give this one a name of its own", f.Profile.Name)
		case f.Profile.Name != role.Profile:
			return nil, policy.Errorf(at+"/name", "is %q, but the document's profile is %q", f.Profile.Name, role.Profile)
		}
		own = f.Profile
	}
	if own != nil {
		return json.Marshal(own)
	}
	if !slices.Contains(names, role.Profile) {
		return nil, policy.Errorf("/profile", "there is no profile %q; the nearest is %q, of %s", role.Profile, policy.Nearest(role.Profile, names), strings.Join(names, ", "))
	}
	return readBuiltin(release, "profiles/"+role.Profile+".json"), nil
}
