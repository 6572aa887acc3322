package startup

import (
	"fmt"
	"os"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// FaceMount is a FUSE mount inside a sandbox. No document names it: a launcher
// offers it to a bundled node whose hook asks for it, on a host that has FUSE.
const FaceMount policy.Face = "mount"

// Mount is a FUSE connection whose INIT has been answered.
type Mount struct {
	Device *os.File `json:"-"`
	// Path is the real file or folder that the mount shows.
	Path string `json:"path"`
	// Known has the paths beneath it that the kernel has been told of. The first is node 2.
	Known []string `json:"known,omitzero"`
}

// maxOffer bounds the message that comes with a socket.
const maxOffer = 32 << 10

// GiveMount is like [Link.Give] for a mount. The node serves it until it is unmounted.
func (l *Link) GiveMount(m Mount) error {
	l.giveMu.Lock()
	defer l.giveMu.Unlock()
	if err := send(l.ours.Sockets, offer{Face: FaceMount, Kind: kindMount, Mount: &m}, m.Device); err != nil {
		return fmt.Errorf("giving %s the mount of %q: %w", l.role, m.Path, err)
	}
	return nil
}
