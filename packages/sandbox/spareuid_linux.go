package sandbox

import (
	"fmt"
	"hash/crc32"
	"os"
	"strings"
)

// SpareUID returns a [Command.UID] that no account has, and that differs by role. It returns 0 if the
// caller is not root, if only root may run the program, or if the user namespace has no other user.
func SpareUID(program, role string) int {
	info, err := os.Stat(program)
	if os.Geteuid() != 0 || err != nil || info.Mode()&0o005 != 0o005 {
		return 0
	}
	// Far above the accounts, and the subordinate ranges, that hosts hand out.
	const unassigned, nobody = 0x7ffc0000, 65534
	for _, id := range []int{unassigned + int(crc32.ChecksumIEEE([]byte(role))&0xffff), nobody} {
		if setgroups, _ := os.ReadFile("/proc/self/setgroups"); string(setgroups) == "allow\n" && mapped("uid_map", id) && mapped("gid_map", id) {
			return id
		}
	}
	return 0
}

func mapped(file string, id int) bool {
	text, _ := os.ReadFile("/proc/self/" + file) // unreadable means unmapped
	for line := range strings.Lines(string(text)) {
		var first, outside, count int64
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil && int64(id) >= first && int64(id) < first+count {
			return true
		}
	}
	return false
}
