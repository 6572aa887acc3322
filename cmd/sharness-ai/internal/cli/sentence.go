package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// flagsNotes marks the fragment that flags such as --read become.
const flagsNotes = "flags"

// sentenceFlags are the flags of contain that become its level-5 document.
type sentenceFlags struct {
	workspace, agent, home, timeout          string
	read, write, hide, sockets, devices, env []string
	publish                                  []int
	memory, pids                             int64
	profile                                  profileFlags
	review                                   bool
	with                                     []string
	unguardedGit                             bool
	doors                                    frontend.Doors
	// ofDoors put the values of each door's flags into the document.
	ofDoors []func(*frontend.Draft) error
	// printOnly writes the document, and launches nothing.
	printOnly bool
	// files are those that intent read.
	files inputFiles
	// mayAsk lets a person at a terminal be asked how much of a worktree the app gets.
	mayAsk        bool
	workspaceFlag *pflag.Flag
	// homeOf is the subfolder whose worktree became the workspace. It keeps its private home.
	homeOf string
}

func (f *sentenceFlags) register(flags *pflag.FlagSet, doors frontend.Doors) {
	f.doors = doors
	for _, d := range doors {
		if d.Flags != nil {
			f.ofDoors = append(f.ofDoors, d.Flags(flags))
		}
	}
	flags.StringVar(&f.workspace, "workspace", ".", "the one `FOLDER` to work in")
	f.workspaceFlag = flags.Lookup("workspace")
	flags.StringArrayVar(&f.with, "with", nil, "add the rows of the level-3 document in `FILE`, as --learn writes it; repeatable")
	f.profile.register(flags)
	flags.StringVar(&f.agent, "agent", "", "the agent's `NAME`, which picks its preset and home (default: the command's)")
	flags.StringArrayVar(&f.read, "read", nil, "also read this `PATH`")
	flags.StringArrayVar(&f.write, "write", nil, "also read and write this `PATH`")
	flags.StringArrayVar(&f.hide, "hide", nil, "hide what matches this `GLOB`; ** matches any folders")
	flags.BoolVar(&f.unguardedGit, "unguarded-git", false, unguardedGitUsage)
	flags.StringArrayVar(&f.sockets, "socket", nil, "connect to the host's Unix socket at this `PATH`")
	flags.StringArrayVar(&f.devices, "device", nil, "use the device at this `PATH`")
	flags.StringArrayVar(&f.env, "env", nil, "pass on a variable, or set it: `NAME[=VALUE]`")
	flags.IntSliceVar(&f.publish, "publish", nil, "make this `PORT` of the app reachable on the host's loopback")
	flags.StringVar(&f.home, "home", "", "use the lasting home of this `NAME`, or tmp for one that is discarded")
	flags.Int64Var(&f.memory, "memory", 0, "cap memory at this many `MB`")
	flags.Int64Var(&f.pids, "pids", 0, "cap processes and threads at this `NUMBER`")
	flags.BoolVar(&f.review, "review", false, "write to a copy-on-write view, to apply or discard afterwards")
	flags.StringVar(&f.timeout, "timeout", "", "stop the command after this `TIME`: seconds, or as in 10m")
}

func (f *sentenceFlags) intent(host launcher.Host, program string, args ...string) (*policy.Intent, error) {
	paths := host.Paths
	if slices.Contains(slices.Concat([]string{f.workspace}, f.read, f.write, f.hide, f.sockets, f.devices), "") {
		return nil, errors.New(`a flag has an empty path, as from a variable that is not set; the working directory is "."`)
	}
	workspace, err := paths.Resolve(absolute(paths, f.workspace))
	if err != nil {
		return nil, pathError("the workspace", f.workspace, err)
	}
	s := policy.Sentence{Agent: cmp.Or(f.agent, agentName(program)), Workspace: workspace.Real}
	var with []policy.Fragment
	f.files = nil
	if s.Profile, with, err = f.profile.load(&f.files, host); err != nil {
		return nil, err
	}
	if s.ProfileOptions, err = f.profile.options(paths, args); err != nil {
		return nil, err
	}
	if s.Budget, err = f.budget(); err != nil {
		return nil, err
	}
	if with, err = f.addWith(host, with); err != nil {
		return nil, err
	}
	intent := &policy.Intent{PBP: policy.Version, Level: 5, Contain: s, With: with}
	grants, err := f.grants(paths, workspace.Real)
	for _, fill := range f.ofDoors {
		if err == nil {
			err = fill(&frontend.Draft{Sentence: &intent.Contain, Grants: &grants, Files: typedFiles{paths, &f.files}})
		}
	}
	if !reflect.ValueOf(grants).IsZero() {
		intent.With = append(with, policy.Fragment{Level: 3, Notes: flagsNotes, Grants: grants})
	}
	return intent, err
}

func (f *sentenceFlags) budget() (*policy.Budget, error) {
	seconds, err := strconv.ParseInt(cmp.Or(f.timeout, "0"), 10, 64)
	if err != nil {
		d, err := time.ParseDuration(f.timeout)
		if err != nil {
			return nil, fmt.Errorf("--timeout: %q is neither seconds nor a time such as 90s or 10m", f.timeout)
		}
		seconds = int64(math.Copysign(math.Ceil(d.Abs().Seconds()), float64(d)))
	}
	set := func(n int64) *int64 {
		if n == 0 {
			return nil
		}
		return &n
	}
	if caps := (policy.Caps{MemoryMB: set(f.memory), Pids: set(f.pids), Seconds: set(seconds)}); caps != (policy.Caps{}) {
		return &policy.Budget{Caps: caps}, nil
	}
	return nil, nil
}

func (f *sentenceFlags) grants(paths hostpath.Resolver, workspace string) (g policy.Grants, err error) {
	existing := func(flag string, typed []string) (list []string) {
		for _, path := range typed {
			p := absolute(paths, path)
			if _, failure := paths.Resolve(p); failure != nil {
				err = pathError(flag, path, failure)
			}
			list = append(list, p)
		}
		return list
	}
	g.Files.Write = existing("--write", f.write)
	g.Files.Read = slices.Concat(existing("--read", f.read), g.Files.Write)
	g.Files.Sockets, g.Files.Devices = existing("--socket", f.sockets), existing("--device", f.devices)
	for _, glob := range f.hide {
		g.Files.Hide = append(g.Files.Hide, pattern(paths, workspace, glob))
	}
	if f.review {
		g.Files.Review = []string{"/"}
	}
	g.Env = f.env
	if f.home != "" {
		g.Home = &policy.Home{Name: f.home}
	}
	if len(f.publish) > 0 {
		g.Network = &policy.Network{Publish: f.publish}
	}
	return g, err
}

func agentName(program string) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, filepath.Base(program))
	return name[:min(len(name), 64)]
}
