//go:build slow

package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// Each agent loads a second file of its own, and prints what is in it.
const (
	nodeAgent   = "#!/usr/bin/env node\nconsole.log(require('part'))\n"
	nodePart    = "module.exports = 'started'\n"
	pythonAgent = "\nimport part\nprint(part.WORD)\n"
	pythonPart  = `echo 'WORD: str = "started"' >"$packages/part.py"`
)

// ownNode puts a node in a folder of the home, as a version manager does.
func ownNode(t *testing.T, w *rig.World, bin string) {
	t.Helper()
	w.Sh("cp " + rig.Need(t, "node") + " " + w.Mkdir(bin)).OK()
}

func TestInstalledAgentsStartWithNoFlags(t *testing.T) {
	// Each installs "agent", and returns the folder for PATH.
	for name, install := range map[string]func(*testing.T, *rig.World) string{
		"under nvm in an unusual place": func(t *testing.T, w *rig.World) string {
			const prefix = "~/.config/nvm/versions/node/v20"
			ownNode(t, w, prefix+"/bin")
			w.Program(prefix+"/lib/node_modules/@scope/agent/cli.js", nodeAgent)
			w.Write(prefix+"/lib/node_modules/part/index.js", nodePart)
			w.In(prefix + "/bin").Sh("ln -s ../lib/node_modules/@scope/agent/cli.js agent").OK()
			return prefix + "/bin"
		},
		"by npm link": func(t *testing.T, w *rig.World) string {
			rig.Need(t, "npm")
			w.Program("~/src/agent/bin/cli.js", nodeAgent)
			w.Write("~/src/agent/node_modules/part/index.js", nodePart)
			w.Write("~/src/agent/package.json", `{"name":"agent","version":"1.0.0","bin":"bin/cli.js"}`)
			w.In("~/src/agent").Sh("npm_config_prefix=~/.npm-global npm link --offline --no-audit").OK()
			return "~/.npm-global/bin"
		},
		"behind a wrapper script": func(t *testing.T, w *rig.World) string {
			rig.Need(t, "node")
			w.Program("~/.agent/local/agent", "#!/bin/sh\nexec \"$HOME/.agent/local/node_modules/agent/cli.js\"\n")
			w.Program("~/.agent/local/node_modules/agent/cli.js", nodeAgent)
			w.Write("~/.agent/local/node_modules/part/index.js", nodePart)
			return "~/.agent/local"
		},
		"as a release under ~/.local, behind links": func(_ *testing.T, w *rig.World) string {
			w.Program("~/.local/share/agent/versions/1.2/run", "#!/bin/sh\ncat \"$(dirname \"$(readlink -f \"$0\")\")/part\"\n")
			w.Write("~/.local/share/agent/versions/1.2/part", "started")
			w.In(w.Mkdir("~/.local/bin")).Sh("ln -s versions/1.2 ../share/agent/current; ln -s ../share/agent/current/run next; ln -s next agent").OK()
			return "~/.local/bin"
		},
		"in a venv, as by pipx": func(t *testing.T, w *rig.World) string {
			rig.Need(t, "python3")
			venv := w.Path("~/.local/share/pipx/venvs/agent")
			w.Sh("python3 -m venv --without-pip " + venv + "; packages=$(echo " + venv + "/lib/*/site-packages); " + pythonPart).OK()
			w.Sh("ln -s " + w.Program(venv+"/bin/agent", "#!"+venv+"/bin/python"+pythonAgent) + " " + w.Mkdir("~/.local/bin")).OK()
			return "~/.local/bin"
		},
		"by pip install --user": func(t *testing.T, w *rig.World) string {
			w.Program("~/.local/bin/agent", "#!"+rig.Need(t, "python3")+pythonAgent)
			w.Sh(`packages=$(python3 -m site --user-site); mkdir -p "$packages"; ` + pythonPart).OK()
			return "~/.local/bin"
		},
		"with an interpreter of its own": func(_ *testing.T, w *rig.World) string {
			w.Program("~/bin/agent", "#!/usr/bin/env -S A=b lang -u\necho started\n")
			w.Sh("cp /bin/sh ~/bin/lang").OK()
			return "~/bin"
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := world(t)
			w = w.WithPath(install(t, w))
			w.Exec("agent").OK().PrintsOnly("started")
			for range 2 {
				w.Sharness("contain", "--", "agent").OK().PrintsOnly("started")
			}

			// What was discovered for it does not reach the secrets around it.
			secrets := "~/.agent/token ~/.local/share/agent/token ~/.local/token ~/.config/token ~/src/token ~/bin/token"
			w.Sh("for f in " + secrets + "; do mkdir -p $(dirname $f); echo " + canary + " >$f; done").OK()
			document := w.Write("~/agent.json", w.Sharness("contain", "--print", "--", "agent").OK().Stdout)
			w.Run(document, "agent; cat "+secrets).Fails().PrintsOnly("started")
		})
	}
}
