package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// systemSettings are the folders that are searched for what not everyone may read.
// All of /usr and /opt would take a second.
var systemSettings = []string{"/etc", "/usr/etc", "/usr/local/etc", "/opt/etc", "/opt/*/{etc,conf,config}", "/home/linuxbrew/.linuxbrew/etc"}

// installations match, beneath a grant, the folders in which version managers put a toolchain.
var installations = []string{
	"local", "local/go", "versions/*", "versions/node/*", "installs/*/*", "tools/image/node/*", "node-versions/*/installation",
	"maven/*", "gradle/*", "envs/*",
}

// toolchainSettings are the files, in such a folder or in a grant, that can hold a registry's token.
var toolchainSettings = []string{
	"etc/npmrc", "npmrc", ".npmrc", "lib/node_modules/npm/npmrc", "node_modules/npm/npmrc", "etc/yarnrc", "pip.conf", "uv/uv.toml",
	".condarc", "conda-meta/state", "etc/conda/activate.d/env_vars.sh", "etc/gemrc", "gemrc", "go.env",
	"conf/settings.xml", "maven/settings.xml", "gradle.properties",
}

const maxSettingsFile = 1 << 20

var (
	// notCredential matches what only looks like a credential, as in Maven's own settings. One behind # or ; is as good as any.
	notCredential = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s:<!--.*?-->)|always-auth|\$\{[^}]*\}`)
	})
	// credential matches a URL with a user, or a value under a name such as _authToken.
	credential = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)://[^/\s@]*[^/\s@:]@|/t/[\w-]{20}|(_auth|token|password|passphrase|secret|[_:-]key|apikey)\w*"?[ \t]*[=:>][ \t]*["']?[^\s"'<]`)
	})
)

// hideCredentials masks what the grants of the system and of toolchains would show
// by accident. A grant that names such a file shows it.
func (f *files) hideCredentials() {
	if f.confinement.Door != nil { // it runs no code of the app's
		return
	}
	var named []string
	for _, m := range f.confinement.Mounts {
		if p, err := f.paths.Resolve(m.Path); m.Kind == policy.MountBind && err == nil {
			named = append(named, p.Real)
		}
	}
	slices.Sort(named)
	named = slices.Compact(named)
	for _, pattern := range systemSettings {
		folders, _ := f.paths.Glob(pattern) // what is closed to the caller is closed inside
		for _, folder := range folders {
			if p, err := f.paths.Resolve(folder); err == nil && f.onlyRead(p.Real) {
				f.hideRestricted(p.Real, named)
			}
		}
	}
	for _, grant := range named {
		if hostfs.IsFolder(grant) && f.onlyRead(grant) {
			f.hideToolchainSettings(grant, named)
		}
	}
}

// onlyRead reports whether a real path outside the workspace can be read, and not written.
func (f *files) onlyRead(p string) bool {
	rights, _ := f.tree.Shows(p)
	return rights.Has(spec.Read|spec.Exec) && !rights.Has(spec.Write) && (f.workspace == "" || !policy.Within(p, f.workspace))
}

// hideRestricted masks what is beneath dir that the caller may read and others may not.
func (f *files) hideRestricted(dir string, named []string) {
	fd, err := unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	folder := os.NewFile(uintptr(fd), dir)
	defer folder.Close()
	entries, _ := folder.ReadDir(-1) // what cannot be listed here cannot be listed inside
	for _, entry := range entries {
		p := dir + "/" + entry.Name()
		var stat unix.Stat_t
		if entry.Type() == fs.ModeSymlink || slices.Contains(named, p) || unix.Fstatat(fd, entry.Name(), &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
			continue
		}
		need := uint32(unix.R_OK) // the same bits as the mode has for others
		if entry.IsDir() {
			need = unix.X_OK
		}
		leadsToGrant := func(grant string) bool { return policy.Within(grant, p) }
		switch open := stat.Mode&need != 0; {
		case !open && unix.Access(p, need) != nil && int(stat.Uid) != os.Getuid():
		case !open && !slices.ContainsFunc(named, leadsToGrant):
			f.hide(p)
		case entry.IsDir():
			f.hideRestricted(p, named)
		}
	}
}

func (f *files) hideToolchainSettings(grant string, named []string) {
	folders, patterns := []string{grant}, installations
	if base := path.Base(grant); base == "opt" || base == "sdk" {
		patterns = []string{"*"}
	}
	for _, pattern := range patterns {
		if first, _, _ := strings.Cut(pattern, "/"); first == "*" || hostfs.Exists(grant+"/"+first) {
			matches, _ := f.paths.Glob(policy.QuotePattern(grant) + "/" + pattern) // what is closed to the caller is closed inside
			folders = append(folders, matches...)
		}
	}
	for _, folder := range folders {
		for _, name := range toolchainSettings {
			if unix.Access(folder+"/"+name, unix.R_OK) != nil {
				continue
			}
			p, _ := f.paths.Resolve(folder + "/" + name) // following any link is safe here: it can only hide more
			if f.onlyRead(p.Real) && !slices.Contains(named, p.Real) && holdsCredential(hostfs.ReadStart(p.Real, maxSettingsFile)) {
				f.hide(p.Real)
				f.notes = append(f.notes, fmt.Sprintf("%s holds a credential, so it is hidden and its settings do not apply; --read with that path shows it", p.Real))
			}
		}
	}
}

// holdsCredential first looks for plain words, since compiling the expressions would slow each launch.
func holdsCredential(text string) bool {
	lower := strings.ToLower(text)
	hints := []string{"@", "/t/", "auth", "token", "pass", "secret", "key"}
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(lower, hint) }) && credential().MatchString(notCredential().ReplaceAllString(text, ""))
}
