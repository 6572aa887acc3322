package hook

import (
	"io/fs"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Session is what the launcher offers its hooks.
type Session struct {
	// Level1 is the chain's last document, and Mechanisms its body. Manifest is nil if the chain has no level 2.
	Level1     *policy.Document
	Mechanisms *policy.Mechanisms
	Manifest   *policy.Manifest
	// Rows returns every row of the chain, in the order of a report.
	Rows func() []Row

	// Env is the caller's environment. From Prepare on it has no secrets.
	Env []string
	// State is SHarness's own folder, which no sandbox shows.
	State string
	// Paths knows the workspace, and what this launch's app can write, only from Bind on.
	Paths Paths
	// Bare says that the launch does without namespaces.
	Bare bool
	// CanFreeze reports whether this host can do what [Node.Frozen] asks.
	CanFreeze func() bool
	// App is nil until Bind.
	App App

	// The rest is set from Gather on. Dir is the session's folder in State.
	Name, Dir string
	Command   []string
	// Learning says that the launch records what the app tries beyond its grants.
	Learning bool
	// Tell gives the person one line.
	Tell func(message string)
	// FindSecret refuses a secret that the app could read in a repository's settings.
	// within returns the name of one whose value is in a text, or "".
	FindSecret func(within func(text []byte) string) error
}

// Getenv returns one of the caller's variables.
func (s *Session) Getenv(name string) string { return policy.EnvValue(s.Env, name) }

// Row is a row with the name of its door, which is "" for the app's own.
type Row struct {
	policy.Row
	Door string
}

// Paths finds a document's paths on this host, as they are at the time of each call.
type Paths interface {
	// Expand replaces a leading "~" or ".".
	Expand(path string) string
	// Resolve also follows links. The result is filled in even with an error.
	Resolve(path string) (Path, error)
	// Tainted reports whether an app of this launch, or an earlier one, could have made what is at a real path.
	Tainted(path string) bool
	// Patterns returns the absolute patterns that a document's pattern stands for.
	Patterns(pattern string) []string
	// SplitPattern returns the folder of a pattern that has no wildcard, and the rest.
	SplitPattern(pattern string) (folder, rest string)
}

// Path is where a path leads, or would if it existed.
type Path struct {
	Real string
	Mode fs.FileMode
	// Missing and TaintedLink give the kind of error: there is no such file, or an app could have made a link on the way.
	Missing, TaintedLink bool
}

// App is the app's sandbox, with those of the commands that it directs. Paths are real ones.
type App interface {
	// Reach adds up what all of them can do with a path, and OwnReach is for the app's sandbox alone.
	Reach(path string) Reach
	OwnReach(path string) Reach
	// CanWrite reports whether a path lies beneath one that any of them can write, even if it is masked.
	CanWrite(path string) bool
	// Hold says how the app's sandbox holds one of its rows.
	Hold(policy.Row) policy.Hold
	// Mounts returns the FUSE mounts of all of them.
	Mounts() []Mount
}

// Reach is what a sandbox allows on one of the host's paths.
type Reach struct {
	Read, Write bool
	// WriteBeneath says that something beneath the path can be written.
	WriteBeneath bool
	// InWritable says that the path is held by a mount inside a writable folder.
	InWritable bool
}

// Mount is a file or folder that a door serves into a sandbox.
type Mount struct {
	Path string
	Dir  bool
	// Own says that it is in the app's sandbox, and not a command's.
	Own bool
}
