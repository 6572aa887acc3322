//go:build !linux

package dbhost

import "errors"

// journals does nothing here, since this system launches nothing.
type journals struct{ inodes map[string]uint64 }

func holdJournals(_, _ string) (*journals, error) { return nil, errors.ErrUnsupported }

func (*journals) masked()                    {}
func (*journals) opened()                    {}
func (*journals) release() ([]string, error) { return nil, nil }

func canCreateIn(string) bool    { return false }
func hasRecord(_, _ string) bool { return false }
