//go:build !linux

package hostpath

func callerMayChange(string) bool { return true }
