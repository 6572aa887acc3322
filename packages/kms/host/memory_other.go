//go:build !linux

package kmshost

func hasSecretMemory() bool { return false }
