//go:build !unix

package discover

func ownedByCaller(string) bool { return false }
