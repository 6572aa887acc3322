//go:build !linux

package page

import "errors"

var errNeedsLinux = errors.New("holding a secret needs Linux")

// New fails on this system.
func New([]byte) (*Page, error) { return nil, errNeedsLinux }

// Shut fails on this system.
func Shut() error { return errNeedsLinux }

// Dumpable is true on this system.
func Dumpable() bool { return true }

func unmap([]byte) {}
