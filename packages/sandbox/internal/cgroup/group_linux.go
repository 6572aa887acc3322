package cgroup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

const setPrefix = "sharness-"

// Set is the cgroups of one sandbox: one in version 2, one per controller in version 1.
type Set struct {
	Handle
	memory string
}

// Create makes cgroups that hold those of the caps that have a parent. Memory
// is in bytes, and zero means no cap. It may move the calling process.
func (parents Parents) Create(caps map[Controller]int64) (*Set, error) {
	set := &Set{}
	name, scope := ownedName(setPrefix), ""
	for _, c := range []Controller{Memory, Pids} {
		parent, ok := parents[c]
		if !ok || caps[c] == 0 {
			continue
		}
		var err error
		if parent.bus != "" && scope == "" {
			scope, err = enterScope(parent.bus, name)
		}
		parent.dir = cmp.Or(parent.dir, scope)
		if err == nil {
			err = set.add(parent, name, c, strconv.FormatInt(caps[c], 10))
		}
		if err != nil {
			set.Remove()
			return nil, fmt.Errorf("make a %s cgroup: %w", c, err)
		}
	}
	return set, nil
}

func (s *Set) add(parent Parent, name string, c Controller, limit string) error {
	sweep(parent.dir, setPrefix) // of an owner that was killed before its supervisor had them
	dir := filepath.Join(parent.dir, name)
	if parent.occupied {
		if err := s.vacate(parent.dir, name+"-owner", c); err != nil {
			return err
		}
	}
	if _, err := os.Stat(dir); err != nil { // in version 2, the other controller made it
		if err := s.make(parent.dir, name); err != nil {
			return err
		}
	}
	if c == Pids {
		return write(dir, "pids.max", limit)
	}
	s.memory = dir
	memoryFile, swapFile, swap := "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", limit
	if parent.v2 {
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

// vacate moves the caller and its children to a leaf, and passes a controller on.
func (s *Set) vacate(dir, leaf string, c Controller) error {
	if s.Layout.Leaf == "" {
		if err := s.makeLeaf(dir, leaf); err != nil {
			return err
		}
		for _, pid := range slices.DeleteFunc(words(dir, "cgroup.procs"), isForeign) {
			_ = write(filepath.Join(dir, leaf), "cgroup.procs", pid) // if one stays, the next write fails
		}
	}
	if err := write(dir, "cgroup.subtree_control", "+"+string(c)); err != nil {
		return err
	}
	s.Layout.Enabled = append(s.Layout.Enabled, string(c))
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

// OutOfMemory reports whether the kernel has killed a process at the memory cap.
func (s *Set) OutOfMemory() bool {
	if s.memory == "" {
		return false
	}
	events := append(words(s.memory, "memory.events"), words(s.memory, "memory.oom_control")...)
	i := slices.Index(events, "oom_kill")
	return i >= 0 && events[i+1] != "0"
}
