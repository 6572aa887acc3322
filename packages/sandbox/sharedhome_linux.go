package sandbox

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// ErrHomeInUse is the error of [Plan.Build] when a sandbox of the other mode has the lasting home.
// Where one needs a mount point the other needs a link. Bind again with [Host.SpareHome].
var ErrHomeInUse = errors.New("a session in the other mode is using the private home")

// holdMountPoints keeps the apps of other sessions from removing this sandbox's mount points
// in a home that they share. To them each is a plain empty folder, and its removal would drop the mount.
func (b *Sandbox) holdMountPoints() {
	p := b.plan
	if p.home == "" || p.confinement.Home.Name == "" || p.spec.Bare != nil {
		return
	}
	for _, m := range p.spec.Mounts {
		if !policy.Within(m.Path, p.spec.Home) || m.Kind == spec.Link || p.mountAt(path.Dir(m.Path)).Path != p.spec.Home {
			continue
		}
		at := p.home + m.Path[len(p.spec.Home):]
		if m.Rights.Has(spec.Write) || m.Kind == spec.Mask { // without any other, the app only finds something missing
			file, _ := identify(at) // if it has gone, the watch says so
			b.covers = append(b.covers, Cover{Path: at, file: file})
		}
		if fd, err := beneath.Seal(at); err == nil { // otherwise it is only watched
			b.sealed = append(b.sealed, fd)
		}
	}
}

func (b *Sandbox) releaseMountPoints() {
	for _, fd := range b.sealed {
		beneath.Unseal(fd)
		unix.Close(fd)
	}
	b.sealed = nil
}

// Covers returns the mount points that the sandbox has in a shared home.
func (b *Sandbox) Covers() []Cover { return b.covers }
