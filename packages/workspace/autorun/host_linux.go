package autorun

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Host is the person's own set-up, as far as it decides what their tools run.
type Host struct {
	Home string `json:"home"`
	// Path has the folders of PATH, as they are written.
	Path []string `json:"path"`
	// GitConfigs are the files of git's system and global settings.
	GitConfigs []string `json:"git_configs"`
	// Policies are files that decide a later launch, whatever their names.
	Policies []string `json:"policies,omitzero"`
	// Writable are the folders beyond the trees that the app can write, where nothing is judged.
	Writable []string `json:"writable,omitzero"`
	// IgnoreGit leaves git's settings, hooks and indexes out.
	IgnoreGit bool `json:"ignore_git,omitzero"`
}

// HostOf reads the person's environment.
func HostOf(env []string) Host {
	get := func(name string) string { return policy.EnvValue(env, name) }
	h := Host{Home: get("HOME"), Path: filepath.SplitList(get("PATH"))}
	settings := cmp.Or(get("XDG_CONFIG_HOME"), filepath.Join(h.Home, ".config"))
	h.GitConfigs = []string{cmp.Or(get("GIT_CONFIG_SYSTEM"), "/etc/gitconfig"), settings + "/git/config", h.Home + "/.gitconfig", get("GIT_CONFIG_GLOBAL")}
	h.GitConfigs = slices.DeleteFunc(h.GitConfigs, func(file string) bool { return !filepath.IsAbs(file) })
	return h
}

// linkedSettings returns the links among the person's settings, as a repository of dotfiles has them.
func (h Host) linkedSettings() (links []string) {
	for _, dir := range []string{h.Home, h.Home + "/.config"} {
		entries, _ := os.ReadDir(dir) // not every home has them
		for _, entry := range entries {
			if entry.Type() == os.ModeSymlink && (dir != h.Home || entry.Name()[0] == '.') {
				links = append(links, dir+"/"+entry.Name())
			}
		}
	}
	return links
}

// hasCommand reports whether a folder of PATH, other than the real folder except, has a command.
func (h Host) hasCommand(name, except string) bool {
	return slices.ContainsFunc(h.Path, func(dir string) bool {
		real, err := filepath.EvalSymlinks(dir)
		if err != nil || !filepath.IsAbs(dir) || real == except {
			return false
		}
		info, err := os.Stat(real + "/" + name)
		return err == nil && !info.IsDir() && info.Mode()&0o111 != 0
	})
}
