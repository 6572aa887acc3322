package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/workspace/autorun"
	"github.com/sharness-ai/sharness-go/packages/workspace/gitconfig"
	"github.com/sharness-ai/sharness-go/packages/workspace/internal/store"
	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

const insideConfig = "config"

// Inside returns the folder through which held settings and hooks go on working for the
// app. The sandbox must show it, read-only, and give git [GitParameters].
func (r *Run) Inside() string { return r.path("inside") }

// GitParameters returns the value of GIT_CONFIG_PARAMETERS for a sandbox that shows
// [Run.Inside] at a path. It is one variable, as `git -c` sets it: some agents remove
// those with KEY in their names, and git stops if GIT_CONFIG_KEY_0 alone is missing.
func GitParameters(earlier, inside string) string {
	return strings.TrimSpace(earlier + " " + shellWord("include.path="+path.Join(inside, insideConfig)))
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// publish writes a file of settings for each repository with something held, and one that includes each for its own repository.
func (w *watcher) publish(held []Held) error {
	byRepository := map[string][]Held{}
	for _, h := range held {
		isGone := w.now.At(h.Repository).Inode != h.RepositoryInode || h.Disarmed && !w.now.At(h.Path).Exists()
		if h.Repository != "" && !isGone && !strings.Contains(h.Repository, "\n") {
			byRepository[h.Repository] = append(byRepository[h.Repository], h)
		}
	}
	var includes []gitconfig.Setting
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace
	for _, repository := range slices.Sorted(maps.Keys(byRepository)) {
		name := keyOf(repository)[:16]
		if err := w.publishRepository(name, repository, byRepository[repository]); err != nil {
			return err
		}
		for _, suffix := range []string{"", "/worktrees/*"} {
			includes = append(includes, gitconfig.Setting{Key: "includeif.path", Subsection: "gitdir:" + literal(repository) + suffix, Value: name + ".config"})
		}
	}
	return w.show(insideConfig, gitconfig.Format(includes), 0o600)
}

func (w *watcher) publishRepository(name, repository string, held []Held) error {
	var settings []gitconfig.Setting
	hooks := map[string]tree.Node{}
	for _, h := range held {
		if rel, ok := strings.CutPrefix(h.Path, repository+"/hooks/"); ok {
			hooks[rel] = h.Node
		}
		own := slices.Clone(h.Settings)
		for i, s := range own {
			if s.Key == "include.path" || s.Key == "includeif.path" {
				own[i].Value = autorun.IncludedFile("~", h.Path, s.Value)
			}
		}
		settings = settingsOf([]Held{{Settings: settings}, {Settings: own}})
	}
	if len(hooks) > 0 && w.run.keeper.presentTree(w.now).Setting(repository+"/config", "core.hookspath") == "" {
		if err := w.publishHooks(name+".hooks", repository+"/hooks", hooks); err != nil {
			return err
		}
		settings = slices.Insert(settings, 0, gitconfig.Setting{Key: "core.hookspath", Value: path.Join(w.inside, name+".hooks")})
	}
	return w.show(name+".config", gitconfig.Format(settings), 0o600)
}

// publishHooks makes a folder with the held hooks, and a way to each of the others.
func (w *watcher) publishHooks(name, real string, held map[string]tree.Node) error {
	if err := os.MkdirAll(filepath.Join(w.run.Inside(), name), 0o700); err != nil {
		return err
	}
	for shown := range w.shown {
		if rel, ok := strings.CutPrefix(shown, name+"/"); ok && !held[rel].Exists() && !w.now.At(real+"/"+rel).Exists() {
			delete(w.shown, shown)
			os.Remove(filepath.Join(w.run.Inside(), shown))
		}
	}
	for rel, n := range held {
		if strings.Contains(rel, "/") {
			continue
		}
		if err := w.showHeld(name+"/"+rel, real+"/"+rel, n); err != nil {
			return err
		}
	}
	for _, n := range w.now.At(real).Children {
		var err error
		switch _, isHeld := held[n.Name]; {
		case isHeld || strings.HasSuffix(n.Name, ".sample"):
		case n.IsFile() && n.Mode&0o100 != 0 && !strings.Contains(n.Name, "."): // a hook may find its way by $0
			err = w.show(name+"/"+n.Name, "#!/bin/sh\nexec "+shellWord(real+"/"+n.Name)+` "$@"`+"\n", 0o700)
		default:
			err = w.showLink(name+"/"+n.Name, real+"/"+n.Name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *watcher) showHeld(name, real string, n tree.Node) error {
	objects, state := w.run.keeper.objects(), fmt.Sprint(n.Mode, n.Digest)
	if n.IsLink() {
		target, err := objects.Target(real, n)
		if err != nil {
			return err
		}
		return w.showLink(name, autorun.IncludedFile("~", real, target))
	} else if w.shown[name] == state || !n.IsFile() {
		return nil
	}
	w.shown[name] = state
	at := filepath.Join(w.run.Inside(), name)
	n.Mode = n.Kind() | n.Mode&0o700 | 0o600
	restorer := tree.Restorer{Source: objects, Temporary: ".draft"}
	return restorer.Restore([]tree.Change{tree.NewChange(at, tree.Node{Stat: tree.StatOf(at)}, n)})
}

// show writes a file of the folder, unless it has that content already.
func (w *watcher) show(name, text string, mode os.FileMode) error {
	state := keyOf(mode.String(), text)
	if w.shown[name] == state {
		return nil
	}
	w.shown[name] = state
	return store.Replace(filepath.Join(w.run.Inside(), name), []byte(text), mode, false)
}

func (w *watcher) showLink(name, target string) error {
	if w.shown[name] == target {
		return nil
	}
	w.shown[name] = target
	draft := filepath.Join(w.run.Inside(), ".link")
	if err := os.Symlink(target, draft); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return os.Rename(draft, filepath.Join(w.run.Inside(), name))
}
