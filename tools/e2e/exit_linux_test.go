package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestExitIsTheCommandsOwn(t *testing.T) {
	w := world(t)
	w.Contain("exit 0").OK()
	w.Contain("exit 42").Exits(42)
	w.Contain("kill -SEGV $$").Exits(128 + 11)
	w.Contain("sleep 1000 & exit 3").Exits(3) // and what it leaves behind does not hold the launcher
}

func TestExitAfterTimeout(t *testing.T) {
	w := world(t)
	w.Contain("sleep 1000", "--timeout", "1").Exits(124).Says("timed out")
	w.Contain("sleep 0.1", "--timeout", "10m").OK().Omits("timed out")
}

func TestExitWhenNotExecutable(t *testing.T) {
	w := world(t)
	w.Write("tool", "#!/bin/sh\necho ran\n")
	w.Sharness("contain", "--", "./tool").Exits(126).Says("tool")
	w.Sh("chmod +x tool").OK()
	w.Sharness("contain", "--", "./tool").OK().PrintsOnly("ran")
}

func TestExitWhenNotFound(t *testing.T) {
	w := world(t).WithPath("~/bin")
	w.Sharness("contain", "--", "tool").Exits(127).Says(`"tool" was not found`)
	w.Program("~/bin/tool", "#!/bin/sh\necho ran\n")
	w.Sharness("contain", "--", "tool").OK().PrintsOnly("ran")
}

func TestRulesMissingNodeRefusesTheLaunch(t *testing.T) {
	w := world(t)
	nouns := writePolicy(w, "nouns.json", `{"pbp":1,"level":3,"id":"app","files":{"read":[$SYSTEM],"exec":[$SYSTEM]},"network":{"sites":["site.test"]}}`)
	manifest := string(explain(t, w, nouns).Levels[1].Document)
	w.Run(writePolicy(w, "whole.json", manifest), "echo started").OK().PrintsOnly("started")
	missing := strings.ReplaceAll(manifest, "sharness-ai-net-direct", "sharness-ai-net-absent")
	w.Run(writePolicy(w, "missing.json", missing), "echo started").Exits(69).PrintsOnly("").Says("sharness-ai-net-absent", "not installed")
}

func TestStartLines(t *testing.T) {
	w := world(t)
	document := w.Sharness("contain", "--print", "--sites", "Site.test", "--", "sh").OK().Stdout
	hash := w.Sharness("policy", "hash", writePolicy(w, "printed.json", document)).OK().Text()
	const script = `echo "$SHARNESS_AI_POLICY_ID $SHARNESS_AI_POLICY_HASH"`
	w.Contain(script, "--sites", "Site.test", "--expect-hash", hash).OK().PrintsOnly("sh "+hash).
		Says(fmt.Sprintf("contain sh to %s and the sites site.test", w.Workspace), "profile coding-agent, policy "+hash)
	if r := w.Contain(script, "--quiet").OK(); r.Stderr != "" {
		t.Fatalf("want silence\n%s", r)
	}
	w.Contain(script, "--verbose").OK().Says("HELD BY", "boundary")
}

func TestStartLinesMentionDotEnv(t *testing.T) {
	w := world(t)
	w.Write(".env.example", "TOKEN=")
	w.Contain("true").OK().Omits(".env")
	w.Write(".env", canary)
	if rig.Bare() {
		w.Contain("cat .env").OK().PrintsOnly(canary).Says("the app can read .env;", "move it out").Omits("--hide")
		return
	}
	w.Contain("cat .env").OK().PrintsOnly(canary).Says("the app can read .env;", "--hide .env")
	w.Contain("cat .env", "--hide", ".env").Fails().Omits(canary, "can read")
}
