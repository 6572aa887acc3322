package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestCommittedProgramsAreCurrent(t *testing.T) {
	if err := run("../../packages/sandbox/internal/seccomp", true); err != nil {
		t.Fatal(err)
	}
}

func TestCheckFindsAChangedProgram(t *testing.T) {
	dir := t.TempDir()
	for _, check := range []bool{false, true} {
		if err := run(dir, check); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "arm64", "bare.bpf"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := run(dir, true); err == nil || !strings.Contains(err.Error(), "arm64/bare.bpf is out of date") {
		t.Errorf("got %v", err)
	}
}

func TestMisspeltCallIsAnError(t *testing.T) {
	f := filter{otherwise: fail(1), rules: []rule{on("opne", ask)}}
	if _, err := f.compile(architectures["amd64"]); err == nil || !strings.Contains(err.Error(), "opne") {
		t.Errorf("got %v", err)
	}
}

// Each of these would go around a filter, or around the supervisor of a sandbox without namespaces.
func TestWaysAroundAreNotAllowed(t *testing.T) {
	for _, call := range append(names(privileged), "io_uring_setup", "clone3", "socketcall", "setxattrat", "removexattrat", "file_setattr", "keyctl", "process_madvise") {
		if slices.Contains(names(allowed), call) {
			t.Errorf("%s is allowed", call)
		}
	}
}

// A call that only the door's list has would seem allowed, and be refused by the first filter.
func TestTheDoorsListIsPartOfTheFirst(t *testing.T) {
	for _, call := range names(doorCalls) {
		if !slices.Contains(append(names(allowed), "socket", "socketpair"), call) {
			t.Errorf("%s is not in allowed.txt", call)
		}
	}
}
