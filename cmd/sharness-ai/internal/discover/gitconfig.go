package discover

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
)

// copiedSettings are the person's git settings that the private home gets. None of
// them is a secret or names a program.
var copiedSettings = []string{"user.name", "user.email", "init.defaultbranch", "core.autocrlf", "pull.rebase", "push.default", "push.autosetupremote"}

const (
	maxIncludeDepth = 10 // git's own
	maxIgnoreFile   = 64 << 10
)

// gitSettings gives the private home the person's identity and ignore list. They
// go in git's lower-ranking user file, so that a repository's own settings, and
// `git config --global` inside, still win.
func (f *finder) gitSettings() (g policy.Grants) {
	if !f.forAgents() {
		return g
	}
	xdg := filepath.Join(cmp.Or(f.host.Getenv("XDG_CONFIG_HOME"), filepath.Join(f.home, ".config")), "git")
	files := []string{filepath.Join(xdg, "config"), filepath.Join(f.home, ".gitconfig")}
	if only := f.host.Getenv("GIT_CONFIG_GLOBAL"); filepath.IsAbs(only) {
		files = []string{only}
	}
	settings := map[string]string{}
	for _, file := range files {
		f.readGitConfig(file, settings, 0)
	}
	var config strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	for _, key := range copiedSettings {
		if section, name, _ := strings.Cut(key, "."); settings[key] != "" {
			fmt.Fprintf(&config, "[%s]\n\t%s = \"%s\"\n", section, name, quote(settings[key]))
		}
	}
	if f.hostKeys().Home != nil { // ssh looks in the account's home, which without namespaces is not $HOME
		fmt.Fprintf(&config, "[core]\n\tsshCommand = \"%s\"\n", quote(`ssh -o "UserKnownHostsFile=\"$HOME/.ssh/known_hosts\" \"$HOME/.ssh/known_hosts2\""`))
	}
	ignore := f.ignoreList(f.paths.Expand(cmp.Or(settings["core.excludesfile"], filepath.Join(xdg, "ignore"))))
	if config.Len() > 0 || ignore != "" {
		g.Home = &policy.Home{Files: []policy.HomeFile{
			{Path: "~/.gitconfig", Keep: true},
			{Path: "~/.config/git/config", Text: strings.ToValidUTF8(config.String(), "?")},
			{Path: "~/.config/git/ignore", Text: strings.ToValidUTF8(ignore, "?")},
		}}
	}
	return g
}

// ignoreList is the person's own, and the hidden paths: `git add -A` would stop
// at a file that it cannot read.
func (f *finder) ignoreList(file string) (list string) {
	// An app could choose the file if it could write a setting, and then read it here.
	if p, err := f.paths.Resolve(file); err == nil && filepath.IsAbs(file) && !f.gitTainted {
		list = readSmall(p.Real, maxIgnoreFile)
		f.ownIgnores = list
	}
	top := policy.QuotePattern(cmp.Or(f.top, f.workspace))
	var database policy.Fragment
	if db := dbrules.DatabaseKey.Get(f.profile.Keys); db != nil && db.SQLite != "" {
		file := policy.QuotePattern(db.SQLite)
		database.Files.Hide = append(dbrules.SideFiles(file), file)
	}
	for _, fragment := range append([]policy.Fragment{database}, f.intent.With...) {
		for _, pattern := range fragment.Files.Hide {
			if rest, ok := strings.CutPrefix(f.paths.Expand(pattern), top+"/"); ok && policy.CheckPatternCost(rest) == nil { // compiling refuses the others
				list += "\n/" + strings.Join(alternatives(rest), "\n/") + "\n"
			}
		}
	}
	return list
}

// alternatives spells out a pattern's braces, which git's patterns lack.
func alternatives(pattern string) (list []string) {
	var cuts []int // the first outermost brace, and its commas
	for i, depth := 0, 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\':
			i++
		case c == '{' && depth == 0:
			cuts, depth = []int{i}, 1
		case c == '{':
			depth++
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			for j, end := range append(cuts[1:], i) {
				list = append(list, alternatives(pattern[:cuts[0]]+pattern[cuts[j]+1:end]+pattern[i+1:])...)
			}
			slices.Sort(list)
			return slices.Compact(list)
		}
	}
	return []string{pattern}
}

func (f *finder) readGitConfig(file string, settings map[string]string, depth int) {
	p, err := f.paths.Resolve(file)
	if err != nil || depth > maxIncludeDepth {
		return
	}
	tainted := f.paths.Tainted(p.Real)
	f.gitTainted = f.gitTainted || tainted
	parsed, err := gitconfig.Parse(readSmall(p.Real, maxGitFile))
	for _, s := range parsed {
		switch {
		case tainted && strings.HasPrefix(s.Key, "include"):
		case s.Key == "include.path", s.Key == "includeif.path" && f.applies(s.Subsection, file):
			f.readGitConfig(f.relativeTo(file, s.Value), settings, depth+1)
		case s.Subsection == "":
			settings[s.Key] = s.Value
		}
	}
	if err != nil && settings["user.email"] == "" {
		f.warn("git's identity may be missing inside, since %q could not be read to its end: %v", file, err)
	}
}

func (f *finder) relativeTo(file, path string) string {
	if filepath.IsAbs(path) || strings.HasPrefix(path, "~/") {
		return f.paths.Expand(path)
	}
	return filepath.Join(filepath.Dir(file), path)
}

// applies evaluates the gitdir conditions of includeIf, as git-config(1) describes them.
func (f *finder) applies(condition, file string) bool {
	kind, pattern, _ := strings.Cut(condition, ":")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	if strings.HasPrefix(pattern, "./") || strings.HasPrefix(pattern, "~/") {
		pattern = f.relativeTo(file, pattern)
	} else if !filepath.IsAbs(pattern) {
		pattern = "/**/" + pattern
	}
	gitDir := filepath.Join(cmp.Or(f.top, f.workspace), ".git")
	if kind == "gitdir/i" {
		kind, pattern, gitDir = "gitdir", strings.ToLower(pattern), strings.ToLower(gitDir)
	}
	return kind == "gitdir" && matchesAsGit(pattern, gitDir)
}

// matchesAsGit matches a pattern of git's, in which a brace is only a brace.
func matchesAsGit(pattern, path string) bool {
	if strings.Contains(pattern, "{") {
		pattern = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, "{", `\{`, `\}`, `\}`, "}", `\}`).Replace(pattern)
	}
	return doublestar.MatchUnvalidated(pattern, path)
}

func gitValue(text, want string) (found string) {
	settings, _ := gitconfig.Parse(text) // what precedes a fault still counts
	for _, s := range settings {
		if s.Key == want && s.Subsection == "" {
			found = s.Value
		}
	}
	return found
}
