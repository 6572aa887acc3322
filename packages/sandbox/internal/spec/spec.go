// Package spec is a sandbox bound to one host, as the process that builds it
// receives it: real paths, and nothing left to decide.
package spec

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Spec is one sandbox and the command to run in it.
type Spec struct {
	// Mounts are those that are really made, each folder before what is beneath it.
	Mounts []Mount
	// HasProc says that the document asks for a /proc. It is known before Mounts are.
	HasProc bool
	// Rules are Landlock's.
	Rules []Rule
	// Views are the host's folders that a view covers before any mount is made.
	Views []string
	// Home is the real path of the caller's home, if a private one takes its place. HomeAt is
	// the path by which the command reaches the private one.
	Home, HomeAt string
	HomeFiles    []policy.HomeFile
	// HomeLinks are made in the private home, and lead to what is granted in the real one.
	HomeLinks []Symlink
	// Session is the path by which the command reaches the session folder, if it has one.
	Session string
	// Private are the folders in which what the command wrote is reported, as the supervisor names them.
	Private []string
	// ListRoot lets the folders that lead to the mounts be listed.
	ListRoot bool
	Network  policy.Netns
	Filters  []policy.Filter
	// DenyTCP has Landlock refuse each TCP bind, and each connect but to the network's ConnectTCP.
	DenyTCP bool
	// ABI is the version of Landlock to use.
	ABI int
	// ScratchMB caps the private folders that live in memory, together, unless it is 0.
	ScratchMB int64
	Rlimits   Rlimits
	Cgroups   Cgroups
	// Bare is for the back end of that name, and its broker.
	Bare Bare

	Program string
	Args    []string
	Env     []string
	Dir     string
	// Terminal says which of the standard streams become a new terminal.
	Terminal [3]bool
	// Alone makes the command pid 1, with no supervisor beside it.
	Alone bool
	// UID, unless it is 0, is the user and group that the command changes to.
	UID int
}

// Cgroups describes the cgroups whose descriptors come with a spec.
type Cgroups struct {
	// Names are those that the command joins.
	Names []string
	// Leaf, if set, is where the owner moved so that Enabled could be passed on.
	Leaf    string
	Enabled []string
}

// Rlimits are the caps that no cgroup holds. Zero means no cap.
type Rlimits struct {
	DataBytes uint64
	Tasks     uint64
}

// MountAt returns the mount that a path is, or lies in, or else the zero value.
func (s *Spec) MountAt(path string) (last Mount) {
	for _, m := range s.Mounts {
		if policy.Within(path, m.Path) {
			last = m
		}
	}
	return last
}

// Rule is one of Landlock's, for a real path.
type Rule struct {
	Path   string
	Dir    bool
	Rights Rights
	// Optional passes over a path that has gone since it was listed.
	Optional bool
}

// Kind says how a mount is made.
type Kind uint8

// The kinds.
const (
	Bind    Kind = iota // Source, from the host
	Home                // Source, a private folder that lasts
	Scratch             // an empty folder in memory
	Proc
	Dev
	Session    // a folder in the root, filled just before the command starts
	Text       // a file that holds Source
	Mask       // an empty file or folder that cannot be opened
	Link       // a symbolic link to Source
	PinnedLink // the host's symbolic link, mounted onto itself so that it cannot be removed
)

// Mount is one path in the sandbox's root.
type Mount struct {
	Kind   Kind
	Path   string
	Source string
	Dir    bool
	Rights Rights
	// Create says that the path lies in a private folder, so it may be made.
	// Elsewhere it is the host's, and must exist.
	Create bool
	// Optional passes over a [Mask] whose path has gone since it was bound.
	Optional bool
	// Passable lets a [Mask] that is a folder lead to the mounts beneath it.
	Passable bool
	// Served says that it is a FUSE mount, which a door answers for.
	Served bool
}

// OfHost reports whether Source is a path of the host.
func (m Mount) OfHost() bool {
	return m.Kind == Bind && !m.Served || m.Kind == Home || m.Kind == PinnedLink
}

// Rights is a set of [policy.Access].
type Rights uint8

// The rights.
const (
	Read Rights = 1 << iota
	Write
	Exec
	Load
	List
	Connect
	Device
)

// Has reports whether r holds at least one of the given rights.
func (r Rights) Has(some Rights) bool { return r&some != 0 }

// The filters that hand calls to the supervisor. No document names them.
const (
	FilterConnects policy.Filter = "connects" // each connect
	FilterObserve  policy.Filter = "observe"  // each call that names a file or an address
	FilterRenames  policy.Filter = "renames"  // each rename
	FilterBare     policy.Filter = "bare"     // the calls that the broker makes for the command
)

// Has reports whether the command gets at least one of the filters.
func (s *Spec) Has(filters ...policy.Filter) bool {
	return slices.ContainsFunc(filters, func(f policy.Filter) bool { return slices.Contains(s.Filters, f) })
}

// SelfExe is the running binary, whatever has become of its path.
const SelfExe = "/proc/self/exe"
