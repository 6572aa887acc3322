package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestABundledDoorHasOneMoreFilterThanTheApp(t *testing.T) {
	w := world(t)
	site := w.HTTP("localhost", rig.Text("served"))
	p := w.StartContain(get(site.Name, site.Port)+"; read end", "--sites", site.Address())
	p.Await("served")
	filters := map[string]int{}
	for pid, args := range p.Descendants() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may have ended
		if match := regexp.MustCompile(`Seccomp_filters:\s*(\d+)`).FindSubmatch(status); match != nil {
			filters[args[0]], _ = strconv.Atoi(string(match[1]))
		}
	}
	if app := filters["sh"]; app == 0 || filters["sharness-ai-net-direct"] != app+1 {
		t.Errorf("the processes have these filters: %v", filters)
	}
	p.Send("")
	p.Wait().OK()
}
