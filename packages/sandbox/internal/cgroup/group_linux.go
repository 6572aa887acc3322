package cgroup

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// Set is the cgroups of one sandbox: one in version 2, one per controller in version 1.
type Set struct {
	dirs   []string
	memory string
}

// Create makes cgroups that hold those of the caps that have a parent. Memory
// is in bytes, and zero means no cap.
func (parents Parents) Create(caps map[Controller]int64) (*Set, error) {
	set := &Set{}
	name := "sharness-" + rand.Text()
	for c, parent := range parents {
		if caps[c] == 0 {
			continue
		}
		dir := filepath.Join(parent.dir, name)
		if err := set.add(dir, c, parent.v2, strconv.FormatInt(caps[c], 10)); err != nil {
			set.Remove()
			return nil, fmt.Errorf("make a %s cgroup: %w", c, err)
		}
	}
	return set, nil
}

func (s *Set) add(dir string, c Controller, v2 bool, limit string) error {
	if !slices.Contains(s.dirs, dir) {
		if err := os.Mkdir(dir, 0o755); err != nil {
			return err
		}
		s.dirs = append(s.dirs, dir)
	}
	if c == Pids {
		return write(dir, "pids.max", limit)
	}
	s.memory = dir
	memoryFile, swapFile, swap := "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", limit
	if v2 {
		memoryFile, swapFile, swap = "memory.max", "memory.swap.max", "0"
	}
	if err := write(dir, memoryFile, limit); err != nil {
		return err
	}
	if err := write(dir, swapFile, swap); !errors.Is(err, fs.ErrNotExist) { // absent where swap is not counted
		return err
	}
	return nil
}

func write(dir, file, value string) error {
	f, err := os.OpenFile(filepath.Join(dir, file), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = f.WriteString(value)
	return errors.Join(err, f.Close())
}

// Open returns the cgroups' names, and descriptors for each one's cgroup.procs
// and then for each one's parent. The caller closes them, also after an error.
func (s *Set) Open() (names []string, fds []int, err error) {
	open := func(path string, flags int) {
		if fd, failure := unix.Open(path, flags|unix.O_CLOEXEC, 0); failure != nil {
			err = &fs.PathError{Op: "open", Path: path, Err: failure}
		} else {
			fds = append(fds, fd)
		}
	}
	for _, dir := range s.dirs {
		names = append(names, filepath.Base(dir))
		open(filepath.Join(dir, "cgroup.procs"), unix.O_WRONLY)
	}
	for _, dir := range s.dirs {
		open(filepath.Dir(dir), unix.O_PATH)
	}
	return names, fds, err
}

// OutOfMemory reports whether the kernel has killed a process at the memory cap.
func (s *Set) OutOfMemory() bool {
	if s.memory == "" {
		return false
	}
	events := append(words(s.memory, "memory.events"), words(s.memory, "memory.oom_control")...)
	i := slices.Index(events, "oom_kill")
	return i >= 0 && events[i+1] != "0"
}

// Remove removes the cgroups, which must be empty, if they are still there.
func (s *Set) Remove() {
	for _, dir := range s.dirs {
		_ = unix.Rmdir(dir)
	}
}
