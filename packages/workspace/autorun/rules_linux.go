package autorun

import (
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// kind says how a path's content is judged.
type kind uint8

const (
	kindNone    kind = iota
	kindFile         // any change
	kindHooks        // any change, in the folder of core.hooksPath
	kindHook         // any change, in a git folder's own hooks
	kindGitFile      // any change, elsewhere in a git folder
	kindConfig
	kindPointer
	kindIndex
	kindTodo
	kindStrategy
	kindApplyOptions
	kindSequencerOptions
	kindReviewOnly // nothing in it runs, but someone who reviews should see it
)

// rule is what holds for one path.
type rule struct {
	kind kind
	// why completes "it is held because".
	why string
	// repository is the git folder that it belongs to, if any.
	repository string
}

const (
	whySettings = "git takes settings from it"
	whyPolicy   = "it decides a later launch"
	whyRebase   = "git would run it when the rebase or cherry-pick is continued"
)

// inGitFolder has the rule for each name in a git folder.
var inGitFolder = map[string]rule{
	"config":                       {kind: kindConfig, why: whySettings},
	"config.worktree":              {kind: kindConfig, why: whySettings},
	"commondir":                    {kind: kindPointer, why: "git would take settings and hooks from the folder that it names"},
	"objects/info/alternates":      {kind: kindPointer, why: "git would read another repository's objects"},
	"objects/info/http-alternates": {kind: kindGitFile, why: "git would read another repository's objects"},
	"index":                        {kind: kindIndex, why: "git would write a file of it outside the worktree, or in a git folder"},
	"rebase-merge/git-rebase-todo": {kind: kindTodo, why: whyRebase},
	"sequencer/todo":               {kind: kindTodo, why: whyRebase},
	"rebase-merge/strategy":        {kind: kindStrategy, why: whyRebase},
	"rebase-apply/strategy":        {kind: kindStrategy, why: whyRebase},
	"rebase-apply/apply-opt":       {kind: kindApplyOptions, why: "git am could write outside the worktree with it"},
	"sequencer/opts":               {kind: kindSequencerOptions, why: whyRebase},
	"gitdir":                       {kind: kindReviewOnly},
	"info/attributes":              {kind: kindReviewOnly},
}

// gitsOwnFolders are those that git writes in. Any other could be a worktree.
var gitsOwnFolders = []string{"objects", "refs", "logs", "reftable", "info", "hooks", "worktrees", "modules", "lfs", "rr-cache", "sequencer", "rebase-merge", "rebase-apply"}

// gitRule returns the rule for a path beneath a git folder, in lower case.
func gitRule(rel string, isLink bool) rule {
	first, rest, _ := strings.Cut(rel, "/")
	switch {
	case first == "hooks" && rest != "" && (!strings.HasSuffix(rest, ".sample") || strings.Contains(rest, "/")):
		return rule{kind: kindHook, why: "git runs it as a hook"}
	case isLink && (rest == "" || slices.Contains(gitsOwnFolders, first)):
		return rule{kind: kindGitFile, why: "git would read and write through this link"}
	case (first == "remotes" || first == "branches") && rest != "":
		return rule{kind: kindGitFile, why: "git reads a remote's address there"}
	case strings.HasPrefix(rel, "sharedindex."):
		return inGitFolder["index"]
	}
	return inGitFolder[rel]
}

// MattersToGit reports whether git would obey a regular file of this name, if it lay in a git folder.
func MattersToGit(file string) bool {
	for rest := strings.ToLower(file); rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		if gitRule(rest, false).kind != kindNone || rest == ".git" {
			return true
		}
	}
	return false
}

// ruleByName goes by the list and by git's layout alone.
func (j *classifier) ruleByName(file string, isLink bool) rule {
	if !j.host.IgnoreGit {
		// Every git folder above it counts, since an app can make one inside another.
		for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
			if !j.is.GitFolders[dir] {
				continue
			}
			if r := gitRule(strings.ToLower(file[len(dir)+1:]), isLink); r.kind != kindNone {
				r.repository = dir
				return r
			}
		}
		if strings.EqualFold(path.Base(file), ".git") {
			return rule{kind: kindPointer, why: inGitFolder["commondir"].why}
		}
	}
	tool := autorunList().tool(file[j.rootOf(file):], isLink)
	switch {
	case tool == "" || tool == "git" && j.host.IgnoreGit || j.remade().Folder(file) != "":
		return rule{}
	case tool == "SHarness":
		return rule{kind: kindFile, why: whyPolicy}
	case slices.Contains([]string{"editor", "agent", "debugger", "version-manager"}, tool):
		tool = "your " + strings.ReplaceAll(tool, "-", " ")
	}
	return rule{kind: kindFile, why: tool + " would run or obey it"}
}

// rootOf returns where a path's names start to count: at its root's own, which may be a tool's
// folder. Those above do not, or every file of a worktree in .claude/hooks would.
func (j *classifier) rootOf(file string) int {
	for _, root := range j.after.Roots {
		if strings.HasPrefix(file, root.Name+"/") {
			return strings.LastIndexByte(root.Name, '/')
		}
	}
	return 0
}

// rulesFor returns every rule that holds for a path, under any of its names.
func (j *classifier) rulesFor(file string, n tree.Node) (all []rule) {
	all = append(all, j.ruleByName(file, n.IsLink()))
	for at := file; j.after.Covers(at); at = path.Dir(at) {
		if r, ok := j.rules[at]; ok && (at == file || r.kind != kindConfig) {
			all = append(all, r)
		}
		for _, link := range j.aliases[at] {
			r := j.ruleByName(link+file[len(at):], n.IsLink())
			if r.kind == kindHook || r.kind == kindGitFile { // it is a file of the project's
				r = rule{kind: kindFile, why: "git reaches it through the link " + path.Base(link)}
			}
			all = append(all, r)
		}
	}
	if n.IsLink() && j.ancestors[file] {
		all = append(all, rule{kind: kindFile, why: "this link would lead your tools elsewhere"})
	}
	dir, name := path.Split(file)
	// One that was there already is like any other program of the project's, which runs when it is asked to.
	if j.commands[path.Clean(dir)] && n.Mode&0o111 != 0 && j.before.At(file).Mode&0o111 == 0 && j.host.hasCommand(name, path.Clean(dir)) {
		all = append(all, rule{kind: kindFile, why: "it shadows a command on your PATH"})
	}
	return slices.DeleteFunc(all, func(r rule) bool { return r.kind == kindNone })
}
