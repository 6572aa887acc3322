package spec

import "errors"

// The failures that a caller can work around. Package sandbox describes them.
var (
	ErrNoNamespaces = errors.New("this host has no usable user namespaces")
	ErrNoFUSE       = errors.New("FUSE is not usable")
	ErrHomeInUse    = errors.New("a session in the other mode is using the private home")
)
