package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// awaitQuestion returns once the question with that number waits.
func awaitQuestion(t *testing.T, w *rig.World, number int, about string) {
	t.Helper()
	rig.Await(t, "a question about "+about, func() bool {
		return strings.Contains(w.Sharness("approve", "--list").Stdout, fmt.Sprintf(":%d  %s", number, about))
	})
}

func TestAnUnlistedSiteWaitsForApproval(t *testing.T) {
	t.Parallel()
	rig.Need(t, "curl")
	w := rig.New(t)
	site := w.HTTPS("docs.test", rig.Text("page"))
	p := w.StartContain(fmt.Sprintf("for n in 1 2 3 4 5; do curl -s %s || printf no; echo \" $n\"; done", site.URL), "--ask", "--resolve", "docs.test=127.0.0.1")
	about := "app asks net/direct to connect " + site.Address()
	p.Await("waiting for `sharness-ai approve`")
	awaitQuestion(t, w, 1, about)
	if site.Requests() != 0 {
		t.Fatal("the site was reached before a yes")
	}
	w.Sharness("approve", "1").OK().Prints("approved")
	awaitQuestion(t, w, 2, about)
	w.Sharness("approve", "--deny", "2").OK()
	awaitQuestion(t, w, 3, about)
	w.Sharness("approve", "--always", "3").OK().Prints("for the session")
	p.Wait().OK().PrintsOnly("page 1\nno 2\npage 3\npage 4\npage 5").Says("any other site waits for you")
	w.Sharness("log", "show").OK().Prints("was not approved", "allowed net/direct app tcp "+site.Address()+" [row: ask *]")

	w.Contain("curl -s "+site.URL, "--resolve", "docs.test=127.0.0.1").Fails().Omits("waiting")
}

func TestAskingIsARowThatLayersBound(t *testing.T) {
	t.Parallel()
	rig.Need(t, "curl")
	w := rig.New(t)
	w.Write("~/plain.json", w.Sharness("contain", "--print", "--", "sh").OK().Stdout)
	w.Write("~/asks.json", w.Sharness("contain", "--print", "--ask", "--", "sh").OK().Stdout)
	w = w.In("~")
	w.Sharness("policy", "diff", "plain.json", "asks.json").Prints("ask *")
	w.Sharness("why", "--policy", "asks.json", "docs.test").Prints("waits for")

	w = w.In("work")
	inside, outside := w.HTTP("a.fine.test", rig.Text("page")), w.HTTP("other.test", rig.Text("canary"))
	layer := w.Write("~/layer.yaml", fmt.Sprintf("pbp: 1\nlevel: 3\nid: org\nnetwork: {sites: ['*.fine.test:%d']}\n", inside.Port))
	p := w.StartContain(fmt.Sprintf("! curl -sf %s; ! curl -sf http://a.fine.test:%d; curl -sf %s", outside.URL, outside.Port, inside.URL),
		"--ask", "--layer", layer, "--resolve", "a.fine.test=127.0.0.1,other.test=127.0.0.1")
	awaitQuestion(t, w, 1, "app asks net/direct to connect "+inside.Address())
	w.Sharness("approve", "1").OK()
	p.Wait().OK().PrintsOnly("page").Says("refused other.test; the layer", fmt.Sprintf("refused a.fine.test:%d; the layer", outside.Port))
}

func TestCommandsOfTheBashDoorAskAndLearn(t *testing.T) {
	t.Parallel()
	rig.Need(t, "curl")
	w := rig.New(t)
	site := w.HTTP("docs.test", rig.Text("page"))
	w.Write("~/data/x", "data")
	shell := func(script string, flags ...string) *rig.Process {
		args := append([]string{"contain", "--profile", "orchestrator", "--resolve", "docs.test=127.0.0.1"}, flags...)
		return w.Start(rig.Binary(), append(args, "--", "sh", "-ec", `for n in 1 2; do "$SHELL" -c "$0"; done`, script)...)
	}
	p := shell("curl -sf "+site.URL, "--ask")
	awaitQuestion(t, w, 1, "bash asks net/direct to connect "+site.Address())
	w.Sharness("approve", "--always", "1").OK()
	p.Wait().OK().PrintsOnly("pagepage")

	job := "cat ~/data/x; curl -sf " + site.URL
	shell(job, "--learn", "learnt.yaml").Wait().Fails().Says("learnt read ~/data/x, site " + site.Address())
	shell(job, "--with", "learnt.yaml").Wait().OK().PrintsOnly("datapagedatapage")
}

func TestAQuestionLeavesAFullScreenAlone(t *testing.T) {
	t.Parallel()
	rig.Need(t, "curl")
	w := rig.New(t)
	site := w.HTTP("docs.test", rig.Text("page"))
	w.Program("agent", "#!/bin/sh\nstty raw -echo; printf '\\033[2J\\033[Hdrawn:'; curl -s "+site.URL+"; printf :end; head -c1\n")
	term := w.Terminal()
	term.Enter(rig.Binary() + " contain --ask --resolve docs.test=127.0.0.1 -- ./agent")
	rig.Await(t, "the title", func() bool { return strings.Contains(term.Title(), "sharness-ai approve: app asks") })
	if screen := term.Screen(); screen != "drawn:" {
		t.Errorf("the screen has:\n%s", screen)
	}
	w.Sharness("approve", "1").OK()
	term.Await("drawn:page:end")
	rig.Await(t, "the old title", func() bool { return !strings.Contains(term.Title(), "approve") })
}

func TestApproveWatches(t *testing.T) {
	t.Parallel()
	rig.Need(t, "curl")
	w := rig.New(t)
	site := w.HTTP("docs.test", rig.Text("page"))
	term := w.Terminal()
	term.Enter(rig.Binary() + " approve --watch")
	term.Await("watching")
	p := w.StartContain("curl -sf "+site.URL+"; curl -sf "+site.URL, "--ask", "--resolve", "docs.test=127.0.0.1")
	term.Await("allow it?")
	term.Enter("a")
	p.Wait().OK().PrintsOnly("pagepage")
}

func TestAnUnlistedPortIsLoggedWithItsHint(t *testing.T) {
	t.Parallel()
	rig.Need(t, "curl")
	w := rig.New(t)
	site, other := w.HTTP("docs.test", rig.Text("page")), w.HTTP("docs.test", rig.Text("canary"))
	w.Contain("curl -s "+site.URL+"; exec curl -s "+other.URL, site.Flags()...).Fails().PrintsOnly("page").Says("add --sites " + other.Address())
	w.Sharness("log", "show", "--refused").OK().Prints("no row allows " + other.Address())
	w.Contain("curl -s http://docs.test", site.Flags()...).Fails().Says("add --sites http://docs.test")
	w.Contain("curl -s "+other.URL, other.Flags()...).OK().PrintsOnly("canary")
}
