package kmshost

import (
	"regexp"
	"testing"
)

func TestStandInKeepsOnlyAWellKnownPrefix(t *testing.T) {
	for value, prefix := range map[string]string{"ghp_abc": "ghp_", "sk-ant-oat01-abc": "sk-ant-oat01-", "sk-abc": "sk-", "mine_abc": "", "": ""} {
		one, other := newStandIn([]byte(value)), newStandIn([]byte(value))
		if one == other || !regexp.MustCompile("^"+prefix+"SHarnessv1[A-Z2-7]{26}$").MatchString(one) {
			t.Errorf("%q has the stand-ins %q and %q", value, one, other)
		}
	}
}
