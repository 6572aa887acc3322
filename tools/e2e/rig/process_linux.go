package rig

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a running command. It is killed when its test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdin          io.WriteCloser
	stdout, stderr transcript
	ended          chan struct{}
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *transcript) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *transcript) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// Start starts a program, with a pipe as its standard input.
func (w *World) Start(program string, args ...string) *Process {
	w.t.Helper()
	p := &Process{t: w.t, cmd: w.Command(program, args...), ended: make(chan struct{})}
	var err error
	p.stdin, err = p.cmd.StdinPipe()
	w.must(err)
	p.cmd.Stdout, p.cmd.Stderr, p.cmd.WaitDelay = &p.stdout, &p.stderr, 20*time.Second
	w.must(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the state says how it ended
		close(p.ended)
	}()
	w.t.Cleanup(func() {
		if !p.hasEnded() {
			_ = syscall.Kill(-p.PID(), syscall.SIGKILL) // it may end by itself first
			<-p.ended
		}
	})
	return p
}

func (p *Process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal signals the process alone, and not its group.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("%v\n%s", err, p.soFar())
	}
}

// Send writes a line to its standard input.
func (p *Process) Send(line string) {
	p.t.Helper()
	if _, err := io.WriteString(p.stdin, line+"\n"); err != nil {
		p.t.Fatalf("%v\n%s", err, p.soFar())
	}
}

// Await returns its standard output so far, once either stream has the text.
func (p *Process) Await(text string) string {
	p.t.Helper()
	seen := func() bool {
		return strings.Contains(p.stdout.String(), text) || strings.Contains(p.stderr.String(), text)
	}
	eventually(func() bool { return seen() || p.hasEnded() })
	if !seen() {
		p.t.Fatalf("never saw %q\n%s", text, p.soFar())
	}
	return p.stdout.String()
}

// Wait closes its standard input, and returns when it has ended.
func (p *Process) Wait() *Result {
	p.t.Helper()
	p.stdin.Close()
	return p.Ended()
}

// Ended returns when it has ended, and leaves its standard input open until then.
func (p *Process) Ended() *Result {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(2 * patience):
		p.t.Fatalf("it never ended\n%s", p.soFar())
	}
	return p.soFar()
}

func (p *Process) soFar() *Result {
	r := &Result{t: p.t, args: p.cmd.Args, Exit: -1}
	if p.hasEnded() {
		status := p.cmd.ProcessState.Sys().(syscall.WaitStatus)
		r.Exit = status.ExitStatus()
		if status.Signaled() {
			r.Exit = 128 + int(status.Signal())
		}
	}
	r.Stdout, r.Stderr = p.stdout.String(), p.stderr.String()
	return r
}

// Descendants returns the command line of each process beneath it, by id.
func (p *Process) Descendants() map[int][]string {
	children := map[int][]int{}
	entries, _ := filepath.Glob("/proc/[0-9]*") // the pattern is well formed
	for _, entry := range entries {
		pid, _ := strconv.Atoi(filepath.Base(entry))
		if fields := stat(pid); len(fields) > 1 {
			parent, _ := strconv.Atoi(fields[1])
			children[parent] = append(children[parent], pid)
		}
	}
	found := map[int][]string{}
	for pending := children[p.PID()]; len(pending) > 0; pending = append(pending[1:], children[pending[0]]...) {
		if line, err := os.ReadFile("/proc/" + strconv.Itoa(pending[0]) + "/cmdline"); err == nil && len(line) > 0 {
			found[pending[0]] = strings.Split(strings.TrimSuffix(string(line), "\x00"), "\x00")
		}
	}
	return found
}

// Alive reports whether a process exists and has not ended.
func Alive(pid int) bool {
	fields := stat(pid)
	return len(fields) > 0 && fields[0] != "Z" && fields[0] != "X"
}

// stat returns the fields of /proc/PID/stat after the name.
func stat(pid int) []string {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // none, once it is gone
	return strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
}
