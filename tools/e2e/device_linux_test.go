package e2e

import (
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestDeviceNeedsAGrant(t *testing.T) {
	w := world(t)
	device := w.Mkdir("~/devices") + "/zero"
	if os.Getuid() != 0 {
		testskip.OtherMode(t, "only root can make a device")
	}
	if err := unix.Mknod(device, unix.S_IFCHR|0o600, int(unix.Mkdev(1, 5))); err != nil {
		testskip.Missing(t, "to make a device: "+err.Error())
	}
	if err := os.Chown(device, w.UID, w.GID); err != nil {
		t.Fatal(err)
	}
	read := "head -c 4 " + device
	w.Contain(read).Fails()
	if r := w.Contain(read, "--write", "~/devices", "--verbose"); rig.Bare() {
		r.OK().Says("a device that lies in a granted folder")
	} else {
		r.Fails()
	}
	w.Contain(read, "--device", device).OK().PrintsOnly("\x00\x00\x00\x00")
}
