package sandbox

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/descendants"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	eachHost(t, func(s site) {
		var number int
		for number < 100 { // the sandbox may have a thread of a lower number
			other := exec.Command("sleep", "1000")
			other.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			must(s.T, other.Start())
			s.Cleanup(func() { _, _ = other.Process.Kill(), other.Wait() })
			number = other.Process.Pid
		}
		pid := strconv.Itoa(number)
		for _, act := range []string{"signal", "tgkill", "nice", "prlimit", "affinity", "environ"} {
			s.refuses(confinement(), act, pid)
		}
		s.refuses(confinement(), "signal", "-"+pid)
		s.works(confinement(), "signal", "0")
		if s.Bare && s.ABI < spec.ABIScopes {
			s.refuses(confinement(), "join-parent")
		}

		segment, err := unix.SysvShmGet(unix.IPC_PRIVATE, 4096, 0o600)
		must(s.T, err)
		s.Cleanup(func() { _, _ = unix.SysvShmCtl(segment, unix.IPC_RMID, nil) })
		s.refuses(confinement(), "shm", strconv.Itoa(segment))
	})
}

func TestFiltersRefuse(t *testing.T) {
	eachHost(t, func(s site) {
		c := confinement()
		s.works(c, "memfd")
		s.works(c, "openpty")
		s.refuses(c, "uevents")
		if namespaces() == nil { // a container engine refuses these itself
			s.refuses(c, "userns")
			s.refuses(c, "keyring")
		}
		c.Seccomp = append(c.Seccomp, policy.FilterNoMemfd)
		s.refuses(c, "memfd")
	})
}

// The output ends only when every process that has it open has.
func TestNothingOutlivesTheCommand(t *testing.T) {
	eachHost(t, func(s site) {
		box, output := s.start(confinement(), "daemon")
		exit, err := box.Wait()
		processOf(box).child.Wait()
		waiting := []unix.PollFd{{Fd: int32(output.(*os.File).Fd()), Events: unix.POLLIN}}
		_, _ = unix.Poll(waiting, 0)
		if err != nil || exit.Code != 0 || waiting[0].Revents&unix.POLLHUP == 0 {
			s.Errorf("status %d, error %v, and its daemon lives on", exit.Code, err)
		}
		if s.Bare && hostfs.Exists(processOf(box).spec.Bare.Folder) {
			s.Error("its folder is left")
		}
	})
}

func TestKillAndLostOwner(t *testing.T) {
	eachHost(t, func(s site) {
		box, _ := s.start(confinement(), "wait")
		box.Kill()
		if exit, err := box.Wait(); err != nil || exit.Code != 137 {
			s.Errorf("got %+v, %v", exit, err)
		}
		box, output := s.start(confinement(), "wait")
		processOf(box).child.Conn.Close()
		processOf(box).child.Wait()
		_, err := io.ReadAll(output)
		must(s.T, err)
	})
}

// Capabilities belong to threads, and how all are reached depends on cgo.
func TestNoThreadHasACapability(t *testing.T) {
	eachHost(t, func(s site) {
		for _, limits := range []policy.Limits{{}, {MemoryMB: 4096}} {
			c := confinement()
			c.Limits = limits
			box, output := s.start(c, "wait")
			_, err := bufio.NewReader(output).ReadString('\n')
			must(s.T, err)
			var statuses []string
			for _, p := range descendants.Processes() {
				if p.PID == processOf(box).child.PID || p.Parent == processOf(box).child.PID {
					threads, _ := filepath.Glob("/proc/" + strconv.Itoa(p.PID) + "/task/*/status")
					statuses = append(statuses, threads...)
				}
			}
			if len(statuses) < 4 {
				s.Fatalf("want several threads of two processes, got %v", statuses)
			}
			for _, file := range statuses {
				status, err := os.ReadFile(file)
				for _, set := range []string{"CapInh", "CapPrm", "CapEff", "CapAmb"} {
					if err == nil && !strings.Contains(string(status), set+":\t0000000000000000") { // a thread may have ended
						s.Errorf("%s has a %s", file, set)
					}
				}
			}
		}
	})
}

func TestEveryThreadIsReachedWithAndWithoutCgo(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		testskip.Missing(t, "a C compiler")
	}
	for _, cgo := range []string{"0", "1"} {
		cmd := exec.Command("go", "test", "-count=1", "-run", "^(TestNoThreadHasACapability|TestBundledDoorHasItsOwnFilter)$", ".")
		cmd.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("CGO_ENABLED=%s: %s", cgo, output)
		}
	}
}

func processOf(box *Sandbox) *process { return box.Process.(*process) }
