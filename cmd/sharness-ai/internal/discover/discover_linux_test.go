package discover

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

// scene is a home with the workspace "work" in it. In its texts, $HOME is that home.
type scene struct {
	// files are by path from the home. A text "-> TARGET" makes a link.
	files        map[string]string
	env, sites   []string
	flags        policy.Grants
	agent, role  string
	has, lacks   []string
	warningAbout string
}

// discover returns the completed document, with "$HOME" for the home.
func (s scene) discover(t *testing.T) (document string, warnings []string) {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	expand := strings.NewReplacer("$HOME", home).Replace
	must(t, os.Mkdir(home+"/work", 0o755))
	for name, text := range s.files {
		path := filepath.Join(home, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(expand(text), "-> "); isLink {
			must(t, os.Symlink(target, path))
		} else {
			must(t, os.WriteFile(path, []byte(expand(text)), 0o755))
		}
	}
	host := launcher.Host{State: state.Dir(t.TempDir())}
	host.Paths = hostpath.Resolver{Home: home, Dir: home + "/work", Written: host.State.Written}
	for _, variable := range append(slices.Clone(s.env), "PATH=$HOME/work/bin:$HOME/bin", "HOME=$HOME") {
		host.Env = append(host.Env, expand(variable))
	}
	intent := &policy.Intent{PBP: policy.Version, Level: 5, Contain: policy.Sentence{Agent: cmp.Or(s.agent, "tool"), Workspace: home + "/work", Sites: s.sites, Profile: s.role}}
	intent.With = []policy.Fragment{{Level: 3, Grants: s.flags}}
	found, err := Complete(intent, host, intent.Contain.Agent)
	must(t, err)
	doc, err := policy.New(intent, standard.Vocabularies()...)
	must(t, err)
	return strings.ReplaceAll(string(doc.Canonical()), home, "$HOME"), found.Warnings
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func play(t *testing.T, scenes map[string]scene) {
	t.Helper()
	for name, s := range scenes {
		t.Run(name, func(t *testing.T) {
			document, warnings := s.discover(t)
			for _, text := range s.has {
				if !strings.Contains(document, text) {
					t.Errorf("want %s in %s", text, document)
				}
			}
			for _, text := range s.lacks {
				if strings.Contains(document, text) {
					t.Errorf("want no %s in %s", text, document)
				}
			}
			if all := strings.Join(warnings, "\n"); !strings.Contains(all, s.warningAbout) || s.warningAbout == "" && all != "" {
				t.Errorf("the warnings are %q, want one about %q", warnings, s.warningAbout)
			}
		})
	}
}

type files = map[string]string

func TestInstallation(t *testing.T) {
	play(t, map[string]scene{
		"a prefix's libraries, and not its credentials": {
			files: files{"bin/tool": "-> ../app/bin/tool", "app/bin/tool": "", "app/lib/part": "", "app/token": ""},
			has:   []string{`"exec":["~/bin/tool"]`, `"read":["~/app/lib"]`},
		},
		"a library folder that is a link": {
			files: files{"bin/tool": "-> ../app/bin/tool", "app/bin/tool": "", "app/lib": "-> ../.ssh", ".ssh/key": ""},
			has:   []string{"~/bin/tool"}, lacks: []string{".ssh", "app/lib"},
		},
		"an interpreter that the person's script names": {
			files: files{"bin/tool": "#!$HOME/private/program\n", "private/program": ""},
			has:   []string{"~/private/program"},
		},
		"an interpreter that the app's script names": {
			files: files{"work/bin/tool": "#!$HOME/private/program\n", "private/program": ""},
			lacks: []string{"private"},
		},
		"a link that the app made": {
			files: files{"work/bin/tool": "-> $HOME/private/program", "private/program": ""},
			lacks: []string{"private", "bin/tool"},
		},
		"scripts that name each other": {
			files: files{"bin/tool": "#!$HOME/bin/other\n", "bin/other": "#!$HOME/bin/tool\n"},
			has:   []string{"~/bin/other"},
		},
	})
}

func TestNamedPaths(t *testing.T) {
	play(t, map[string]scene{
		"a toolchain":              {files: files{"jdk/bin/java": ""}, env: []string{"JAVA_HOME=$HOME/jdk"}, has: []string{`"read":["~/jdk"]`}},
		"the whole home":           {env: []string{"SSL_CERT_DIR=$HOME"}, lacks: []string{`"read"`}},
		"a link that the app made": {files: files{"work/.venv": "-> ../.ssh", ".ssh/key": ""}, env: []string{"VIRTUAL_ENV=$HOME/work/.venv"}, lacks: []string{`"read"`}},
		"another profile":          {files: files{"jdk/bin/java": ""}, env: []string{"JAVA_HOME=$HOME/jdk"}, role: "hello-world", lacks: []string{"jdk"}},
		"a place to install":       {files: files{"go/bin/gopls": ""}, has: []string{"GOBIN=~/.local/bin"}, lacks: []string{"CARGO"}},
		"the person's own place":   {files: files{"go/bin/gopls": ""}, flags: policy.Grants{Env: []string{"GOBIN=/tmp"}}, lacks: []string{".local/bin"}},
	})
}

func TestRegistries(t *testing.T) {
	answers := func(lines string) string { return "#!/bin/sh\nprintf '" + lines + "'\n" }
	play(t, map[string]scene{
		"a list of proxies": {
			files: files{"bin/go": answers(`https://a.test|http://b.test:81/go,direct\ncorp.test\nsum.golang.org\n`)}, sites: []string{"@go"},
			has: []string{"@go=https://a.test:443", "@go=http://b.test:81", "GOPROXY=https://a.test|", "GONOSUMDB=corp.test"}, lacks: []string{"GOSUMDB="},
		},
		"the public registry": {
			files: files{"bin/npm": answers(`https://registry.npmjs.org/\n`)}, sites: []string{"@npm"},
			lacks: []string{"registry.npmjs.org"},
		},
		"a group that is not named": {files: files{"bin/npm": answers(`https://a.test\n`)}, sites: []string{"@go"}, lacks: []string{"a.test"}},
		"a tool that the app wrote": {files: files{"work/bin/npm": answers(`https://a.test\n`)}, sites: []string{"@npm"}, lacks: []string{"a.test"}},
		"a password in the URL": {
			env: []string{"PIP_INDEX_URL=https://ada:hunter2@a.test/simple"}, sites: []string{"@pypi"},
			has: []string{"a.test"}, lacks: []string{"hunter2"}, warningAbout: "--env PIP_INDEX_URL",
		},
		"the agent's base URL": {agent: "claude", env: []string{"ANTHROPIC_BASE_URL=https://key@a.test:8443/v1"}, has: []string{"a.test:8443"}, lacks: []string{"key@"}},
		"another's base URL":   {agent: "aider", env: []string{"ANTHROPIC_BASE_URL=https://a.test"}, lacks: []string{"a.test"}},
	})
}

func TestGitSettings(t *testing.T) {
	play(t, map[string]scene{
		"an include": {files: files{".gitconfig": "[include]\npath = more", "more": "[user]\nname = Ada"}, has: []string{"Ada"}},
		"an include for another folder": {
			files: files{".gitconfig": "[user]\nname = Ada\n[includeIf \"gitdir:~/other/\"]\npath = more", "more": "[user]\nname = Grace"},
			has:   []string{"Ada"}, lacks: []string{"Grace"},
		},
		"an include of itself": {files: files{".gitconfig": "[user]\nname = Ada\n[include]\npath = .gitconfig"}, has: []string{"Ada"}},
		"the person's ignore list": {
			files: files{".gitconfig": "[core]\nexcludesFile = ~/list", "list": "chosen-text"}, has: []string{"chosen-text"},
		},
		"an ignore list that the app chose": {
			files: files{".gitconfig": "[include]\npath = work/settings", "work/settings": "[core]\nexcludesFile = ~/list", "list": "chosen-text"},
			lacks: []string{"chosen-text"},
		},
	})
}

func TestHostKeys(t *testing.T) {
	// The hashed line is `ssh-keygen -H` of "[git.test]:2222".
	known := files{".ssh/known_hosts": "github.com,192.0.2.1 ssh-ed25519 PLAIN comment\nprivate.test ssh-ed25519 UNLISTED\n" +
		"|1|kufQ+E8WsbLl8PzxWDcVYLOLUYA=|nuAxxmm0ZlGEBvDDEDuqunuOnK0= ssh-ed25519 HASHED\n" +
		"github.com ssh-rsa WITHDRAWN\n@revoked * ssh-rsa WITHDRAWN\n#old,github.com ssh-rsa COMMENTED\n"}
	play(t, map[string]scene{
		"listed sites": {
			files: known, sites: []string{"@github", "git.test:2222"},
			has:   []string{"github.com ssh-ed25519 PLAIN", "[git.test]:2222 ssh-ed25519 HASHED"},
			lacks: []string{"192.0.2.1", "UNLISTED", "WITHDRAWN", "COMMENTED"},
		},
		"other ports": {files: known, sites: []string{"github.com", "git.test:22"}, lacks: []string{"known_hosts"}},
	})
}

func TestAlternatives(t *testing.T) {
	for pattern, want := range map[string]string{
		"plain,name":     "plain,name",
		"*.{key,pem}":    "*.key *.pem",
		".env{,.*}":      ".env .env.*",
		"{a,{b,c}d}/{e}": "a/e bd/e cd/e",
		`\{a,b\}`:        `\{a,b\}`,
	} {
		if got := strings.Join(alternatives(pattern), " "); got != want {
			t.Errorf("%s gives %s, want %s", pattern, got, want)
		}
	}
}
