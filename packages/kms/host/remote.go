package kmshost

import (
	"errors"

	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// gatherRemote is gather for a kms on another machine, which has its own
// values. One that the caller has too is read only to be kept from the app.
func (sources Sources) gatherRemote(names, env []string, manifest policy.Hash) (set secrets, _ error) {
	if !sources.Empty() {
		return nil, errors.New("the kms is on another machine and has its own secrets, so it takes none from here")
	}
	for _, name := range names {
		set = append(set, &secret{Name: name, StandIn: keys.SharedStandIn(manifest, name), value: []byte(policy.EnvValue(env, name))})
	}
	return set, nil
}
