package autorun

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const (
	maxIncludeDepth = 10 // git's own
	// maxReferenced bounds the referenced paths, since an app can add some and every later check reads them.
	maxReferenced = 10000
	// maxLoader is how much of a file is searched for the names of others.
	maxLoader = 256 << 10
)

// referenced has the paths that list.txt lacks, but that the person's settings or links point to.
type referenced struct {
	// rules hold for a real path and all beneath it.
	rules map[string]rule
	// aliases has the links that lead to a real path. What is there also counts under their names.
	aliases map[string][]string
	// ancestors are the folders and links that lead to any of these, where a new link would lead elsewhere.
	ancestors map[string]bool
	// commands are the real folders on PATH.
	commands map[string]bool
}

// reach resolves a name, and notes the way there. It returns "" for what no app can change.
func (j *classifier) reach(t Tree, from, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		name = j.host.Home + "/" + rest
	}
	real, links := t.resolve(from, name)
	for _, at := range append(links, real) {
		for ; t.Covers(at) && !j.ancestors[at]; at = path.Dir(at) {
			j.ancestors[at] = true
		}
	}
	if !t.Covers(real) {
		return ""
	}
	return real
}

func (j *classifier) name(t Tree, from, name string, r rule) (real string) {
	real = j.reach(t, from, name)
	_, known := j.rules[real]
	isRoot := slices.ContainsFunc(t.Roots, func(root tree.Node) bool { return root.Name == real })
	if real == "" || known || len(j.rules) >= maxReferenced || isRoot && r.kind != kindHooks {
		return ""
	}
	j.rules[real] = r
	return real
}

// findReferenced reads only the person's own git settings, but the links and other files of
// both trees: one that a checkout brought is not held, and what it names counts from then on.
func (j *classifier) findReferenced() {
	j.referenced = referenced{map[string]rule{}, map[string][]string{}, map[string]bool{}, map[string]bool{}}
	for _, file := range j.host.Policies {
		j.name(j.before, "/", file, rule{kind: kindFile, why: whyPolicy})
	}
	for _, link := range j.host.linkedSettings() {
		j.name(j.before, "/", link, rule{kind: kindFile, why: "your settings link to it"})
	}
	for _, dir := range j.host.Path {
		for _, root := range j.before.Roots {
			j.commands[j.reach(j.before, root.Name, dir)] = true
		}
	}
	if !j.host.IgnoreGit {
		for _, worktree := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(j.was.Worktrees, j.is.Worktrees)))) {
			j.referencedByGit(worktree)
		}
	}
	if j.onlyGit {
		return
	}
	for _, t := range []Tree{j.before, j.after} {
		t.Visit(func(dir string, n *tree.Node) bool {
			if n.IsLink() {
				j.referencedByLink(t, dir+"/"+n.Name)
			}
			if n.HasContent() && (n.Name[0] == '.' || strings.HasPrefix(n.Name, "mise") || strings.HasPrefix(n.Name, "settings")) {
				j.referencedByFile(t, dir+"/"+n.Name)
			}
			return n.IsDir() && (remadeMarkers()[n.Name] == nil || j.remade().Folder(dir+"/"+n.Name) == "")
		})
	}
}

func (j *classifier) referencedByLink(t Tree, link string) {
	if j.ruleByName(link, true).kind == kindNone || len(j.aliases) >= maxReferenced {
		return
	}
	if real := j.reach(t, "/", link); real != "" && !slices.Contains(j.aliases[real], link) {
		j.aliases[real] = append(j.aliases[real], link)
	}
}

func (j *classifier) referencedByFile(t Tree, file string) {
	for _, ref := range autorunList().loads {
		if dir, ok := startOf(ref.pattern, file); ok {
			j.followReference(t, ref, dir, t.follow("/", file), path.Base(file))
		}
	}
}

func (j *classifier) followReference(t Tree, ref reference, dir, text, by string) {
	for _, match := range ref.expression().FindAllStringSubmatch(text[:min(len(text), maxLoader)], maxReferenced) {
		name := cmp.Or(strings.Join(match[1:], ""), ref.otherwise)
		for _, here := range []string{"$PWD/", "${PWD}/", "{{config_root}}/"} {
			name = strings.TrimPrefix(name, here)
		}
		if ref.onPath {
			j.commands[j.reach(t, dir, name)] = true
			continue
		}
		if real, _ := t.resolve(dir, name); t.node(real).IsDir() {
			continue // direnv then loads that folder's .envrc, which is on the list
		}
		real := j.name(t, dir, name, rule{kind: kindFile, why: by + " loads it"})
		for _, next := range autorunList().loads {
			if real != "" && next.pattern == ref.pattern {
				j.followReference(t, next, dir, t.Text(real), by)
			}
		}
	}
}

func (j *classifier) referencedByGit(worktree string) {
	t := j.before
	if !t.node(worktree + "/.git").Exists() {
		t = j.after
	}
	own, common := t.GitFoldersOf(worktree)
	for _, folder := range []string{own, common} {
		j.reach(t, "/", folder)
	}
	for _, file := range append(slices.Clone(j.host.GitConfigs), common+"/config", own+"/config.worktree") {
		if j.before.Covers(file) && !j.was.GitFolders[path.Dir(file)] && !slices.Contains(j.host.GitConfigs, file) {
			continue // it was no file of settings then
		}
		j.referencedByConfig(worktree, common, file, 0)
	}
}

// referencedByConfig ignores the condition of an include, which a checkout can change.
func (j *classifier) referencedByConfig(worktree, common, file string, depth int) {
	real, _ := j.before.resolve("/", file)
	if j.was.GitFolderOf(real) != path.Dir(real) || depth > 0 {
		j.name(j.before, "/", file, rule{kind: kindConfig, why: whySettings, repository: common})
	}
	settings, _ := gitconfig.Parse(j.before.Text(real)) // git would stop at a fault
	for _, s := range settings {
		switch {
		case s.Value == "":
		case isInclude(s) && depth < maxIncludeDepth && j.includes < maxReferenced:
			j.includes++
			j.referencedByConfig(worktree, common, IncludedFile(j.host.Home, file, s.Value), depth+1)
		case s.Key == "core.hookspath":
			j.name(j.before, worktree, s.Value, rule{kind: kindHooks, why: "your core.hooksPath names its folder"})
		case slices.Contains(autorunList().programs, s.Key):
			for word := range strings.FieldsSeq(s.Value) {
				word = strings.Trim(word, `!"'`)
				if real, _ := j.before.resolve(worktree, word); strings.Contains(word, "/") && !j.before.node(real).IsDir() {
					j.name(j.before, worktree, word, rule{kind: kindFile, why: "your " + s.Key + " names it"})
				}
			}
		}
	}
}

func isInclude(s gitconfig.Setting) bool { return s.Key == "include.path" || s.Key == "includeif.path" }

// IncludedFile returns the file that an include in another file names.
func IncludedFile(home, file, value string) string {
	if policy.Within(value, "~") {
		return home + value[1:]
	} else if path.IsAbs(value) {
		return value
	}
	return path.Dir(file) + "/" + value
}
