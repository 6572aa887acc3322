package cli

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/level/l5"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// profileFlags choose the profile, and fill the blanks that few profiles have.
type profileFlags struct {
	name, output, subcommand string
	// file is set by load, if name is a file's.
	file *l4.ProfileFile
}

func (f *profileFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.name, "profile", "", "the profile's `NAME`, or the path of its file (default coding-agent)")
	flags.StringVar(&f.output, "output", "", "the one `FOLDER` for results, if the profile has one")
	flags.StringVar(&f.subcommand, "subcommand", "", "use the profile's layer of this `NAME` (default: the command's first argument)")
}

// namesFile goes by the spelling alone, so that no file in a workspace can stand in for a built-in profile.
func namesFile(name string) bool {
	return strings.ContainsAny(name, `/\`) || slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(name)))
}

// load reads the profile's file, if it has one, and returns the profile's name
// with the fragment that carries it.
func (f *profileFlags) load(files *inputFiles, host launcher.Host) (name string, with []policy.Fragment, err error) {
	if !namesFile(f.name) {
		return f.name, nil, nil
	}
	in, err := files.add(policy.InputProfile, expandHome(host.Paths, f.name))
	if err != nil {
		return "", nil, err
	}
	if f.file, err = l4.ReadProfile(in, host.Doors); err != nil {
		return "", nil, err
	}
	return f.file.Profile.Name, []policy.Fragment{{Level: 4, Profile: f.file.Profile}}, nil
}

func expandHome(paths hostpath.Resolver, typed string) string {
	if strings.HasPrefix(typed, "~/") {
		return paths.Expand(typed)
	}
	return typed
}

// chosen returns the profile, after load.
func (f *profileFlags) chosen() (*policy.Profile, error) {
	if f.file != nil {
		return f.file.Profile, nil
	}
	return l4.ProfileOf(&policy.Role{Profile: cmp.Or(f.name, l5.DefaultProfile)})
}

func (f *profileFlags) options(paths hostpath.Resolver, args []string) (policy.ProfileOptions, error) {
	p := policy.ProfileOptions{Subcommand: f.subcommand}
	if profile, err := f.chosen(); err == nil && profile.Takes("subcommand") && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		p.Subcommand = cmp.Or(p.Subcommand, args[0])
	}
	if f.output != "" {
		p.Output = absolute(paths, f.output)
		if _, err := paths.Resolve(p.Output); err != nil {
			return p, pathError("--output", f.output, err)
		}
	}
	return p, nil
}

// completeProfile offers the built-in profiles, and files once the word looks like a path.
func completeProfile(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if strings.ContainsAny(typed, "./~") {
		return []cobra.Completion{"json", "yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
	}
	var names []cobra.Completion
	for _, name := range l4.Profiles() {
		if p, err := l4.ProfileOf(&policy.Role{Profile: name}); err == nil && strings.HasPrefix(name, typed) {
			names = append(names, cobra.CompletionWithDesc(name, p.Summary))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
