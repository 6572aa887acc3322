// Package discover looks at the host for what a command needs beyond its
// profile, and writes what it finds into the level-5 document, where the person
// can see it and the hash covers it.
//
// It believes nothing that an app could have written, and it never runs git or
// anything else that the workspace configures.
package discover

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"syscall"

	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/launcher/state"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/level/l5"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// Found is what discovery has to say, and to keep.
type Found struct {
	Warnings []string
	// ReadOnlyTop is the top of the worktree, if the app has only a part of it and so cannot write the git folder.
	ReadOnlyTop string

	workspace string
	// top is the top folder of the workspace's repository, if it has one.
	top string
}

// Remember is called before the launch, so that the next one can tell whether
// the app has removed its repository to be given an outer one.
func (f *Found) Remember(dir state.Dir) error {
	if f.top == "" {
		return nil
	}
	return dir.Write(repositoryRecords, f.workspace, f.top)
}

type finder struct {
	Found
	host   launcher.Host
	intent *policy.Intent
	role   *policy.Role
	// profile is what the profile grants already.
	profile policy.Grants
	// paths also distrusts what this launch can write.
	paths hostpath.Resolver
	home  string
	// writable has the real paths that this launch can write.
	writable []string
	// hasWorkspace is false under a profile that grants nothing of it.
	hasWorkspace bool
	// gitTainted says that an app could have written some of the git settings.
	gitTainted bool
	// ownIgnores is the person's list of what git ignores everywhere.
	ownIgnores string
}

// newFinder returns nil, and no error, if the profile does not compile.
func newFinder(intent *policy.Intent, host launcher.Host) (*finder, error) {
	role, err := l5.Compile(intent)
	if err != nil {
		return nil, err
	}
	nouns, err := l4.Compile(host.Doors, nil, role)
	if err != nil {
		return nil, nil //nolint:nilerr,nilnil // compiling the whole chain reports it, in the person's words
	}
	f := &finder{Found: Found{workspace: intent.Contain.Workspace}, host: host, intent: intent, role: role, profile: nouns.Grants}
	writable := []string{nouns.Workspace}
	for _, fragment := range append([]policy.Fragment{{Grants: f.profile}}, intent.With...) {
		paths := slices.Clone(fragment.Files.Write)
		for _, guard := range fsrules.GuardKey.Get(fragment.Files.Keys) {
			paths = append(paths, guard.Path)
		}
		for _, path := range paths {
			p, _ := host.Paths.Resolve(path) // the launcher refuses a bad one
			writable = append(writable, p.Real)
		}
	}
	f.paths = host.Paths
	f.paths.Written = func(dir string) bool { return slices.Contains(writable, dir) || host.Paths.Written(dir) }
	home, _ := host.Paths.Resolve("~") // where it is, or would be
	f.home, f.writable, f.hasWorkspace = home.Real, writable, nouns.Workspace != ""
	return f, nil
}

// Complete adds fragments to intent, whose workspace is a real path.
func Complete(intent *policy.Intent, host launcher.Host, program string, args ...string) (*Found, error) {
	f, err := newFinder(intent, host)
	if f == nil {
		return &Found{}, err
	}
	repository, err := f.repository()
	if err != nil {
		return nil, err
	}
	f.add(RepositoryNotes, repository)
	f.add("git settings", f.gitSettings())
	f.add("the command's installation", f.forApp(f.installation(program)))
	f.add("the script's installation", policy.Grants{Files: f.script(program, args)})
	f.add("the caller's certificates and toolchains", f.namedPaths())
	f.add("a place to install programs", f.installFolders())
	ignored, err := f.ignoredAbove()
	if err != nil {
		return nil, err
	}
	f.add(ignoredNotes, ignored)
	model, err := f.model()
	if err != nil {
		return nil, err
	}
	f.add("the caller's model API", model)
	if !f.hasModel() {
		f.add("the model's base URL", f.forApp(f.baseURLs()))
	}
	f.add("the caller's registries", f.registries())
	f.add("the SSH keys of the sites", f.hostKeys())
	proxy, err := f.proxy()
	if err != nil {
		return nil, err
	}
	f.add("the caller's proxy", proxy)
	return &f.Found, nil
}

func (f *finder) add(notes string, grants policy.Grants) {
	if !reflect.ValueOf(grants).IsZero() {
		f.intent.With = append(f.intent.With, policy.Fragment{Level: 3, Notes: notes, Grants: grants})
	}
}

func (f *finder) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

// forAgents reports whether the profile is one for development work, which
// needs the repository and the person's git identity.
func (f *finder) forAgents() bool { return f.profile.Files.ExecReadable }

// isSetByPolicy reports whether the person passes or sets a variable, which discovery then leaves alone.
func (f *finder) isSetByPolicy(variable string) bool {
	return slices.ContainsFunc(f.intent.With, func(flags policy.Fragment) bool {
		return slices.ContainsFunc(flags.Env, func(entry string) bool { return strings.HasPrefix(entry+"=", variable+"=") })
	})
}

// covered reports whether a list of the profile's paths covers a real path.
func (f *finder) covered(list []string, path string) bool {
	return slices.ContainsFunc(list, func(root string) bool { return policy.Within(path, f.paths.Expand(root)) })
}

// withTilde writes a path beneath the home with "~", so that people can share a hash.
func (f *finder) withTilde(path string) string {
	if rest, ok := strings.CutPrefix(path, f.paths.Home+"/"); ok {
		return "~/" + rest
	}
	return path
}

// readSmall returns the start of a regular file, or "". It opens with O_NONBLOCK, since
// an app may have left a FIFO there.
func readSmall(path string, most int64) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	text, _ := io.ReadAll(io.LimitReader(file, most)) // what could be read is enough
	return string(text)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
