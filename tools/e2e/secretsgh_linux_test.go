//go:build slow

package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestGhAuthenticatesWithAStandIn(t *testing.T) {
	w := world(t)
	rig.Need(t, "gh")
	site := w.HTTPS("git.test", http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "token "+realToken {
			rw.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(rw, `{"login":"ada"}`)
	}))
	w = w.With("GH_ENTERPRISE_TOKEN=" + realToken)
	script := "GH_HOST=git.test GH_NO_UPDATE_NOTIFIER=1 gh api " + site.URL + "/user"
	w.Contain(script, site.Flags("--env", "GH_ENTERPRISE_TOKEN=other")...).Fails().Says("401")
	w.Contain(script, site.Flags("--secrets", "GH_ENTERPRISE_TOKEN@"+site.Address())...).OK().Prints("ada").Omits(realToken)
}
