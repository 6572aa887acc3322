//go:build !linux

package page

import "errors"

var errNeedsLinux = errors.New("holding a secret needs Linux")

// New fails on this system.
func New([]byte) (*Page, error) { return nil, errNeedsLinux }

// SetNonDumpable fails on this system.
func SetNonDumpable() error { return errNeedsLinux }

// Dumpable is true on this system.
func Dumpable() bool { return true }

func unmap([]byte) {}
