//go:build slow

package e2e

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// changingCalls are those with which apply changes a file, its own records included.
var changingCalls = []uint64{
	unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_UNLINKAT, unix.SYS_MKDIRAT, unix.SYS_SYMLINKAT, unix.SYS_MKNODAT,
	unix.SYS_FCHMODAT, unix.SYS_UTIMENSAT, unix.SYS_COPY_FILE_RANGE, unix.SYS_SYNCFS,
}

// killBefore runs a command, and kills it as it is about to make its nth changing
// call. It reports whether the command got that far.
func killBefore(t *testing.T, cmd *exec.Cmd, n int) (killed bool) {
	t.Helper()
	runtime.LockOSThread() // the tracer is a thread
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr.Ptrace = true
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = cmd.Process.Release() }()
	for pid := cmd.Process.Pid; ; {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		if err != nil || !status.Stopped() {
			if thread == pid {
				return killed
			}
			continue
		}
		var call struct { // struct ptrace_syscall_info
			op     uint8
			_      [23]byte
			number uint64
		}
		signal := 0
		switch status.StopSignal() {
		case unix.SIGTRAP | 0x80:
			_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
		case unix.SIGTRAP, unix.SIGSTOP:
			_ = unix.PtraceSetOptions(thread, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL)
		default:
			signal = int(status.StopSignal())
		}
		if call.op == unix.PTRACE_SYSCALL_INFO_ENTRY && slices.Contains(changingCalls, call.number) {
			n--
			if n == 0 {
				killed = unix.Kill(pid, unix.SIGKILL) == nil
			}
		}
		_ = unix.PtraceSyscall(thread, signal) // it may be gone
	}
}

func TestReviewApplySurvivesAKillAtEveryStep(t *testing.T) {
	const (
		reset = `chmod -R u+rwx .; rm -rf ./*; mkdir -p gone/deep tofile closed; for f in gone/deep/f tofile/f closed/f todir edited moved; do echo $f >$f; done; chmod 555 closed`
		work  = `rm -r gone tofile todir; echo new >tofile; mkdir -m 500 empty; mkdir todir; echo new >todir/f; echo new >>edited; mv moved todir; ln -s edited link
			chmod 755 closed; echo new >closed/new; chmod 0 closed/new; chmod 555 closed; mkdir -p shut/in; touch shut/in/f; chmod 0 shut/in shut`
	)
	w := reviewWorld(t)
	t.Cleanup(func() { w.Sh("chmod -R u+rwx .") })
	w.Sh(reset).OK()
	before := snapshot(t, w.Workspace)
	w.Sh(work).OK()
	after := snapshot(t, w.Workspace)
	for step := 1; ; step++ {
		w.Sh(reset).OK()
		underReview(w, work).OK()
		if !killBefore(t, w.Command(rig.Binary(), "review", "apply"), step) || strings.Contains(reviewVerb(w).OK().Stdout, "no review is pending") {
			sameTree(t, w.Workspace, after)
			t.Logf("killed at %d steps", step)
			if step < 30 {
				t.Error("that is too few for this work")
			}
			return
		}
		for path, is := range snapshot(t, w.Workspace) {
			if is != before[path] && is != after[path] && is[0] != 'd' && !strings.Contains(path, ".sharness-apply-") {
				t.Errorf("killed at step %d, %q is half made: %q", step, path, is)
			}
		}
		reviewVerb(w, "apply").OK()
		sameTree(t, w.Workspace, after)
	}
}
