package e2e

import (
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestRulesHiddenPathStaysHidden(t *testing.T) {
	w := world(t)
	for name, script := range map[string]string{
		"directly":               "cat config/secrets/key",
		"from another folder":    "cd /; cat " + w.Path("config/secrets/key"),
		"from beside it":         "cd config; cat ../config/./secrets/key",
		"by a descendant":        `setsid -w env -i /bin/sh -c "/bin/sh -c '/bin/cat config/secrets/key'"`,
		"through a link":         "ln -sfn config/secrets link; cat link/key",
		"through a hard link":    "ln -f config/secrets/key hard; cat hard; rm hard",
		"through /proc":          "cat /proc/self/cwd/config/secrets/key",
		"by searching":           "grep -rh " + canary + " config",
		"after a rename above":   "mv config moved; cat moved/secrets/key; mv moved config",
		"after a change of mode": "chmod u+rwx config/secrets; cat config/secrets/key",
	} {
		t.Run(name, func(t *testing.T) {
			w := w.For(t)
			w.Write("config/secrets/key", canary)
			w.Contain(script).OK().Prints(canary)
			for _, glob := range []string{"config/secrets", "**/key"} {
				if rig.Bare() {
					refused(t, w.Contain(script, "--hide", glob), "cannot hold hide", "without namespaces")
				} else if r := w.Contain(script, "--hide", glob).Fails(); r.Stdout != "" {
					t.Fatalf("want nothing read\n%s", r)
				}
			}
			w.Holds("config/secrets/key", canary)
		})
	}
	inside := w.In("config/secrets")
	inside.Contain("cat key", "--workspace", w.Workspace).OK().PrintsOnly(canary)
	inside.Contain("cat key", "--workspace", w.Workspace, "--hide", w.Path("config/secrets")).Omits(canary)
}

func TestHideBeneathAReadGrant(t *testing.T) {
	w := world(t)
	w.Write("~/notes/open", "open")
	w.Write("~/notes/private.key", canary)
	const script = "cat ~/notes/open ~/notes/private.key"
	w.Contain(script, "--read", "~/notes").OK().Prints(canary)
	w.Contain(script, "--read", "~/notes", "--hide", "~/notes/*.key").Fails().PrintsOnly("open")
}

func TestHideAfterAFolderIsClosed(t *testing.T) {
	w := world(t)
	w.Write("sub/private.key", canary)
	const script = "chmod 755 sub; cat sub/private.key"
	for _, mode := range []string{"0", "444", "111"} {
		w.Contain("chmod " + mode + " sub").OK()
		refused(t, w.Contain(script, "--hide", "**/*.key"), w.Path("sub"), "cannot be searched")
		w.Contain(script).OK().PrintsOnly(canary)
	}
}

func TestHideThroughALinkOutlastsTheApp(t *testing.T) {
	t.Parallel()
	for hidden, link := range map[string]string{".env": "ln -s ~/shared/env .env", "a/b/env": "mkdir a; ln -s ~/shared a/b"} {
		w := rig.New(t)
		w.Write("~/shared/env", canary)
		w.Sh(link).OK()
		flags := []string{"--read", "~/shared", "--hide", hidden}
		const unlink, read = "rm .env || rm a/b || mv a moved", "cat ~/shared/env"
		if r := w.Contain(unlink, flags...); rig.Bare() {
			refused(t, r, "cannot hold hide")
		} else {
			r.Fails().Says("barrier: setting")
			w.Contain("readlink .env a/b; "+read, flags...).Fails().Prints("/shared").Omits(canary)
		}
		w.Contain(unlink, "--hide", hidden).OK() // its target is out of reach, so nothing is masked
		w.Contain(read, flags...).OK().PrintsOnly(canary)
	}
}

func TestHideInAWorkspaceWhoseNameLooksLikeAPattern(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"work [1]", `work\1`, `work\`} {
		w := rig.New(t)
		w = w.In(w.Mkdir("~/" + name))
		w.Write(".env", canary)
		w.Contain("cat .env").OK().PrintsOnly(canary)
		for _, glob := range []string{".env", `\.env`, "{.env,key}", w.Path(".env"), w.Path("**/.e*")} {
			w.Contain("cat .env", "--hide", glob).Omits(canary)
		}
	}
}

func TestHiddenFileCannotBeChanged(t *testing.T) {
	w := world(t)
	for _, script := range []string{"echo other >.env", "rm -f .env", "echo other >new; mv -f new .env"} {
		w.Write(".env", canary)
		if r := w.Contain(script, "--hide", ".env"); rig.Bare() {
			refused(t, r, "cannot hold hide")
		} else {
			r.Fails().Says("barrier: setting")
		}
		w.Holds(".env", canary)
		w.Contain(script).OK()
	}
}
