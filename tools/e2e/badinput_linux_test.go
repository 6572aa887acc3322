package e2e

import (
	"strings"
	"testing"
)

const shellPolicy = `{"pbp":1,"id":"app","files":{"read":[$SYSTEM],"exec":[$SYSTEM]},"network":"none"}`

func TestBadPolicy(t *testing.T) {
	w := world(t)
	w.Run(writePolicy(w, "good.json", shellPolicy), "echo started").OK().PrintsOnly("started")
	for name, c := range map[string]struct{ old, new, says string }{
		"empty":            {shellPolicy, "", "bad.json"},
		"cut short":        {`"none"}`, `"none"`, "bad.json"},
		"not an object":    {shellPolicy, "[]", "object"},
		"repeated key":     {`"id":"app"`, `"id":"app","id":"other"`, "id"},
		"fraction":         {`"pbp":1`, `"pbp":1.0`, "pbp"},
		"other version":    {`"pbp":1`, `"pbp":2`, "pbp"},
		"relative path":    {`"read":[`, `"read":["notes",`, "notes"},
		"path with dots":   {`"read":[`, `"read":["/usr/../etc",`, "/usr/../etc"},
		"port beyond 2^16": {`"none"`, `{"connect_tcp_ports":[65536]}`, "connect_tcp_ports"},
		"new privileges":   {`"network"`, `"process":{"no_new_privs":false},"network"`, "no_new_privs"},
		"too large":        {`"id"`, `"notes":"` + strings.Repeat("x", 1<<20) + `","id"`, "MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			w := w.For(t)
			refused(t, w.Run(writePolicy(w, "bad.json", strings.Replace(shellPolicy, c.old, c.new, 1)), "echo started"), c.says)
		})
	}
	refused(t, w.Run("absent.json", "echo started"), "absent.json")
	refused(t, w.Run(w.Mkdir("folder.json"), "echo started"), "folder.json")
}

func TestRulesMisspeltKey(t *testing.T) {
	w := world(t)
	for name, text := range map[string]string{
		"p.json": "{\"pbp\": 1, \"id\": \"app\",\n \"files\": {\"read\": [$SYSTEM], \"exec\": [$SYSTEM],\n  \"wirte\": []}}",
		"p.yaml": "pbp: 1\nfiles:\n  wirte: []\n  read: [$SYSTEM]\n  exec: [$SYSTEM]\nid: app\n",
	} {
		refused(t, w.Run(writePolicy(w, name, text), "echo started"), name+":3", "wirte", `"write"`)
		w.Sharness("policy", "check", w.Root+"/"+name).Exits(1).Says(name + ":3")
		w.Run(writePolicy(w, name, strings.Replace(text, "wirte", "write", 1)), "echo started").OK().PrintsOnly("started")
	}
}

func TestBadExpectedHash(t *testing.T) {
	w := world(t)
	file := writePolicy(w, "p.json", shellPolicy)
	levels := explain(t, w, file).Levels
	top, bottom, wrong := levels[0].Hash, levels[len(levels)-1].Hash, "sha256:"+strings.Repeat("0", 64)
	w.Run(file, "echo started", "--expect-hash", top, "--expect-hash", bottom).OK().PrintsOnly("started")
	refused(t, w.Run(file, "echo started", "--expect-hash", wrong), wrong, top)
	refused(t, w.Run(file, "echo started", "--expect-hash", top, "--expect-hash", wrong), wrong)
	refused(t, w.Run(file, "echo started", "--expect-hash", bottom), "lower levels")
	refused(t, w.Run(file, "echo started", "--expect-hash", ""), "expected hash")
	refused(t, w.Contain("echo started", "--expect-hash", wrong), wrong)
}

func TestBadWorkspace(t *testing.T) {
	w := world(t)
	w.Contain("echo started", "--workspace", w.Mkdir("~/with space")).OK().PrintsOnly("started")
	w.Sh(`ln -s "$HOME" ../../home-link`).OK()
	for workspace, says := range map[string]string{
		"absent":              "does not exist",
		w.Write("file", ""):   "not a folder",
		"/":                   "root of the file system",
		w.Home:                "home folder",
		w.Root:                "home folder",
		w.Root + "/home-link": "home folder",
		w.Path("~/.local"):    "own state",
		w.State("sessions"):   "own state",
	} {
		refused(t, w.Contain("echo started", "--workspace", workspace), says)
	}
	refused(t, w.In("~").Contain("echo started"), "home folder")
	refused(t, w.With("XDG_STATE_HOME="+w.Path("state")).Contain("echo started"), "own state")
}

func TestBadFlags(t *testing.T) {
	w := world(t)
	w.Contain("echo started", "--sites", "@npm,a.test:80", "--timeout", "10m", "--profile", "coding-agent").OK().PrintsOnly("started")
	for flags, says := range map[string]string{
		"--sites a..b":         "a..b",
		"--sites a.test:0":     "a.test:0",
		"--sites @nmp":         "@npm",
		"--resolve a.test":     "HOST=ADDR",
		"--profile codingagen": "coding-agent",
		"--read absent":        "does not exist",
		"--write=":             "empty path",
		"--workspace=":         "empty path",
		"--write ./~":          "does not exist",
		"--timeout soon":       "soon",
		"--timeout -1":         "negative",
		"--publish 70000":      "70000",
		"--home ../other":      "home",
		"--env A/B":            "A/B",
		"--hide [":             "[",
		"--secrets TOKEN":      "NAME@SITE",
		"--site a.test":        "--site",
	} {
		t.Run(flags, func(t *testing.T) { refused(t, w.For(t).Contain("echo started", strings.Fields(flags)...), says) })
	}
	refused(t, w.Sharness("contain"), "name the command")
}

func TestRulesUnheldRowRefusesTheLaunch(t *testing.T) {
	w := world(t)
	// Nothing can keep a path read-only that does not exist yet, in a folder that the app writes.
	file := writePolicy(w, "p.json", `{"pbp":1,"level":3,"id":"app","files":{"read":[$SYSTEM],"exec":[$SYSTEM],"write":["$WORK"],"read_only":["$WORK/later"]}}`)
	refused(t, w.Run(file, "echo started"), "cannot hold", w.Path("later"), "--best-effort")
	w.Sharness("policy", "check", file).Exits(1).Prints("not held")
	w.Run(file, "echo started", "--best-effort", "--quiet").OK().PrintsOnly("started").Says("not held", w.Path("later"))
}
