package l1

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// claudeSettings is the part of Claude Code's settings that a policy sets.
// Permissions hold its file tools, and the sandbox its shell commands.
type claudeSettings struct {
	Permissions struct {
		DefaultMode   string   `json:"defaultMode"`
		DisableBypass string   `json:"disableBypassPermissionsMode"`
		Allow         []string `json:"allow"`
		Deny          []string `json:"deny"`
	} `json:"permissions"`
	Sandbox struct {
		Enabled           bool `json:"enabled"`
		FailIfUnavailable bool `json:"failIfUnavailable"`
		AutoAllow         bool `json:"autoAllowBashIfSandboxed"`
		AllowUnsandboxed  bool `json:"allowUnsandboxedCommands"`
		Filesystem        struct {
			DenyRead   []string `json:"denyRead"`
			AllowRead  []string `json:"allowRead"`
			AllowWrite []string `json:"allowWrite"`
			DenyWrite  []string `json:"denyWrite"`
		} `json:"filesystem"`
		Network struct {
			AllowedDomains []string `json:"allowedDomains"`
			Strict         bool     `json:"strictAllowlist"`
		} `json:"network"`
		Credentials struct {
			EnvVars []claudeVariable `json:"envVars,omitempty"`
		} `json:"credentials,omitzero"`
	} `json:"sandbox"`
}

type claudeVariable struct {
	Name string `json:"name"`
	Mode string `json:"mode"`
}

// claudeCode writes a file for `claude --settings`.
func claudeCode(s *source) (draft, error) {
	var c claudeSettings
	p, box := &c.Permissions, &c.Sandbox
	// A WebFetch rule has no port, and would open its host to commands too.
	p.DefaultMode, p.DisableBypass, p.Deny = "dontAsk", "disable", []string{"WebFetch", "WebSearch"}
	box.Enabled, box.FailIfUnavailable, box.AutoAllow, box.Network.Strict = true, true, true, true
	box.Filesystem.DenyRead = []string{"/"}
	for _, name := range s.secrets {
		box.Credentials.EnvVars = append(box.Credentials.EnvVars, claudeVariable{name, "deny"})
	}
	verdicts := map[string]vocabulary.Verdict{}
	for _, row := range s.rows {
		if isPath(row) {
			verdicts[row.String()] = c.addPath(s, row)
		} else {
			verdicts[row.String()] = c.addSite(s, row)
		}
	}
	if box.Network.AllowedDomains != nil { // commands reach its proxy through a socket there
		box.Filesystem.AllowRead = append(box.Filesystem.AllowRead, path.Join(cmp.Or(s.Host.Getenv("TMPDIR"), "/tmp"), "claude-http-*.sock"))
	}
	if dir := s.app.Workspace; dir != "" && !s.grants(dir, policy.OpWrite) && !s.writesBeneath(dir) {
		c.addPath(s, chain.Row{Row: policy.Row{Op: policy.OpReadOnly, Resource: dir}})
	}
	text, err := json.Marshal(c, jsontext.WithIndent("  "))
	return draft{string(text) + "\n", func(row chain.Row) vocabulary.Verdict { return verdicts[row.String()] }, []string{
		"start it in the workspace as: claude --settings FILE; your other settings files add to this one",
		"only shell commands are held by the kernel; the file tools are held by Claude Code's own checks, and its own process, hooks and MCP servers by nothing",
		"the folder that it starts in can be read and written unless a rule denies that, and commands can write its temporary folder",
		"commands get your whole environment apart from the policy's secrets, and have no private home",
		"a site is held by its name and port, not by what is spoken there; WebFetch and WebSearch are denied",
	}}, err
}

// special are the characters that Claude Code reads as part of a pattern or a rule.
const special = `*?[]{}()\`

func (c *claudeSettings) addPath(s *source, row chain.Row) vocabulary.Verdict {
	at, files, p := s.anchored(row.Resource), &c.Sandbox.Filesystem, &c.Permissions
	verdict, reserved := vocabulary.AsWritten, special
	switch row.Op {
	case policy.OpHide:
		reserved = `{}()\`
		fallthrough
	case policy.OpReadOnly, policy.OpShield:
		for strings.ContainsAny(at, reserved) {
			at, verdict = path.Dir(at), vocabulary.Less("the settings cannot spell that path, so the folder above it is closed")
		}
		files.DenyWrite, p.Deny = add(files.DenyWrite, at), add(p.Deny, claudeRules("Edit", at)...)
		if row.Op == policy.OpHide {
			files.DenyRead, p.Deny = add(files.DenyRead, at), add(p.Deny, claudeRules("Read", at)...)
		}
		return verdict
	case policy.OpRead, policy.OpWrite, policy.OpExec:
	default:
		return s.needsSHarness(row)
	}
	switch {
	case strings.ContainsAny(at, special) || strings.HasSuffix(at, " "):
		return vocabulary.Less("the settings cannot spell that path, so it is left out")
	case row.Op == policy.OpWrite && !s.grants(row.Resource, policy.OpRead):
		return vocabulary.Less("what a command can write it can read, so it is left out; a read row would bring it in")
	case row.Op == policy.OpWrite:
		files.AllowWrite, p.Allow = add(files.AllowWrite, at), add(p.Allow, claudeRules("Edit", at)...)
	default:
		files.AllowRead, p.Allow = add(files.AllowRead, at), add(p.Allow, claudeRules("Read", at)...)
	}
	if !s.grants(row.Resource, policy.OpExec) {
		return vocabulary.More("a program there can be run")
	} else if !s.grants(row.Resource, policy.OpRead) {
		return vocabulary.More("the folder can also be listed")
	}
	return vocabulary.AsWritten
}

// claudeRules returns a tool's rules for a path and all beneath it. One slash
// would start at the settings file.
func claudeRules(tool, at string) []string {
	if strings.HasPrefix(at, "/") {
		at = "/" + at
	}
	beneath := tool + "(" + strings.TrimSuffix(at, "/") + "/**)"
	if at == "//" || at == "~" {
		return []string{beneath}
	}
	return []string{tool + "(" + at + ")", beneath}
}

func add(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
