package sandbox

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// holdMountPoints keeps the apps of other sessions from removing this sandbox's mount points
// in a home that they share. To them each is a plain empty folder, and its removal would drop the mount.
func (b *process) holdMountPoints() (points []MountPoint) {
	p := b.plan
	if p.home == "" || p.confinement.Home.Name == "" {
		return nil
	}
	for _, m := range p.spec.Mounts {
		if !policy.Within(m.Path, p.spec.Home) || m.Kind == spec.Link || p.spec.MountAt(path.Dir(m.Path)).Path != p.spec.Home {
			continue
		}
		at := p.home + m.Path[len(p.spec.Home):]
		if m.Rights.Has(spec.Write) || m.Kind == spec.Mask { // without any other, the app only finds something missing
			file, _ := identify(at) // if it has gone, the watch says so
			points = append(points, MountPoint{Path: at, file: file})
		}
		if fd, err := beneath.Seal(at); err == nil { // otherwise it is only watched
			b.sealed = append(b.sealed, fd)
			p.noteSeal(at)
		}
	}
	return points
}

// seals is the folder that has a link to each mount point which may be sealed in the home.
func (p *Plan) seals() string { return path.Join(p.host.State, "v1", "seals", path.Base(p.home)) }

func (p *Plan) noteSeal(at string) {
	if os.MkdirAll(p.seals(), 0o700) == nil {
		_ = os.Symlink(at, fmt.Sprintf("%s/%x", p.seals(), sha256.Sum256([]byte(at)))) // another session may have noted it
	}
}

// breakOldSeals opens what a killed launcher has left sealed. A running one holds its own.
func (p *Plan) breakOldSeals() {
	notes, _ := os.ReadDir(p.seals()) // most homes have none
	for _, note := range notes {
		link := p.seals() + "/" + note.Name()
		at, _ := os.Readlink(link) // if it has gone, "" cannot be opened
		if fd, err := beneath.OpenToSeal(at); err == nil {
			beneath.Unseal(fd)
			unix.Close(fd)
		}
		if !hostfs.Exists(at + "/" + beneath.SealName) {
			_ = os.Remove(link) // or the next launch does
		}
	}
}

func (b *process) releaseMountPoints() {
	for _, fd := range b.sealed {
		beneath.Unseal(fd)
		unix.Close(fd)
	}
	b.sealed = nil
}
