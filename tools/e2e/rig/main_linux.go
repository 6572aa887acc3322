package rig

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

const (
	// suiteVariable hands the suite's folder to the copy of the tests that runs them.
	suiteVariable   = "SHARNESS_TEST_SUITE"
	offlineVariable = "SHARNESS_TEST_OFFLINE"
	// scratch is not /tmp, where agents refuse to keep their state.
	scratch = "/var/tmp"
)

// Main builds the binary once, and runs the tests in a network namespace that has
// only loopback, if this host gives it one.
func Main(m *testing.M) {
	if filepath.Base(os.Args[0]) == wrapperName {
		fmt.Fprintln(os.Stderr, "rig:", wrapperMain(os.Args[1], os.Args[2:]))
		os.Exit(wrapperFailed)
	}
	if os.Getenv(suiteVariable) != "" {
		flag.Parse()
		// Without this log, go test keeps no result, which a change to the binary would make stale.
		_ = flag.Set("test.testlogfile", "")
		os.Exit(m.Run())
	}
	err := supervise()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(max(exit.ExitCode(), 1))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "rig:", err)
		os.Exit(1)
	}
}

func supervise() error {
	syscall.Umask(0o022)
	dir, err := os.MkdirTemp(scratch, "sharness-e2e-")
	if err != nil {
		return err
	}
	defer removeAll(dir)
	self, err := os.Executable()
	if err = errors.Join(err, os.Chmod(dir, 0o755), os.Setenv(suiteVariable, dir), os.Mkdir(filepath.Dir(Binary()), 0o755)); err != nil {
		return err
	}
	if err := errors.Join(copyProgram(self, wrapperPath()), build()); err != nil {
		return err
	}
	offline := func(argv ...string) *exec.Cmd {
		cmd := exec.Command(argv[0], argv[1:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{}
		wrap(cmd, loopbackOnly, os.Getuid(), os.Getgid())
		return cmd
	}
	argv := append([]string{self}, os.Args[1:]...)
	cmd := offline(argv...)
	if offline("/bin/sh", "-c", ":").Run() == nil {
		cmd.Env = append(os.Environ(), offlineVariable+"=true")
	} else {
		cmd = exec.Command(argv[0], argv[1:]...)
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	runtime.LockOSThread() // the signal below is tied to this thread
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd.Run()
}

func build() error {
	if given := os.Getenv("SHARNESS_TEST_BINARY"); given != "" {
		return copyProgram(given, Binary())
	}
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", Binary(), ".")
	cmd.Dir, cmd.Env = Checkout("cmd/sharness-ai"), append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build sharness-ai: %s%s", out, err.Error()) // not wrapped: it is not the tests' status
	}
	return nil
}

func copyProgram(from, to string) error {
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return os.WriteFile(to, program, 0o755)
}

// removeAll also removes folders that were made read-only, as Go's module cache is.
func removeAll(dir string) {
	if os.RemoveAll(dir) == nil {
		return
	}
	_ = filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return err
	})
	os.RemoveAll(dir)
}

// Binary returns the sharness-ai under test. Every user can run it.
func Binary() string { return filepath.Join(os.Getenv(suiteVariable), "bin", "sharness-ai") }

// Checkout returns the absolute path of a file of the repository.
func Checkout(path string) string {
	dir, _ := os.Getwd() // if it is gone, the path is not found
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, path)
}
