//go:build slow

package guest

import (
	"context"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestDebianKernel(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		testskip.Missing(t, "amd64, since the guest is made of this machine's programs")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 25*time.Minute)
	defer cancel()
	qemu := exec.CommandContext(ctx, rig.Need(t, "qemu-system-x86_64"),
		"-accel", "tcg", "-smp", "2", "-m", "2048", "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio", "-no-reboot",
		"-kernel", kernel(t)+"/vmlinuz", "-initrd", initramfs(t), "-append", "console=ttyS0 loglevel=1 panic=-1 mitigations=off")
	runtime.LockOSThread() // the signal below is tied to this thread
	defer runtime.UnlockOSThread()
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := qemu.CombinedOutput()
	console := strings.ReplaceAll(string(output), "\r", "")
	t.Log(console)
	must(t, err)
	for _, want := range []string{"guest: Linux 6.1.", "guest: inside ended with 0\n", "guest: sandbox ended with 0\n"} {
		if !strings.Contains(console, want) {
			t.Errorf("the console lacks %q", want)
		}
	}
	// Only a test for the other mode may be passed over.
	for line := range strings.Lines(console) {
		if strings.Contains(line, "--- SKIP") && !strings.Contains(line, "TestBare") {
			t.Error(line)
		}
	}
}
