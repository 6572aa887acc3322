package sandbox

import "github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"

// MountPoint is a file of the host that a mount lies on. When the host removes the file or
// renames another onto it, the kernel drops the mount, and when it renames the file
// the mount goes along. Either way the path is no longer covered.
type MountPoint struct {
	// Path is real.
	Path string
	// Hides says that the mount is a mask, so nothing is lost until something else is at the path.
	Hides bool

	file fileIdentity
}

// fileIdentity has the time of creation, since a new file often gets the inode of the one just removed.
type fileIdentity struct {
	major, minor uint32
	inode        uint64
	seconds      int64
	nanoseconds  uint32
}

// MountPoints returns what the plan's masks would lie on now. Call it before [Plan.Build], so that
// no replacement is missed. Without namespaces a rule names what is allowed, and a new file is not.
func (p *Plan) MountPoints() (points []MountPoint) {
	for _, m := range p.spec.Mounts {
		if !m.Create && (m.Kind == spec.Mask || m.Kind == spec.PinnedLink) {
			file, _ := identify(m.Path) // if it has gone, the build fails
			points = append(points, MountPoint{Path: m.Path, Hides: true, file: file})
		}
	}
	return points
}
