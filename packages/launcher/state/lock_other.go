//go:build !unix

package state

// lockFolder needs no lock, since no session runs on this system.
func lockFolder(string) (unlock func(), _ error) { return func() {}, nil }
