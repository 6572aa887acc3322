package launcher

import (
	"fmt"
	"hash/crc32"
	"os"
	"strings"
)

// ownUID returns the user that a node started by root runs as, or 0 if it keeps
// the caller's: when it needs the caller's files, when only root may run its
// program, or when the host's user namespace has no other user.
func (n *nodePlan) ownUID() int {
	info, err := os.Stat(n.program)
	if os.Geteuid() != 0 || n.Door.Root != "" || len(n.Door.Needs) > 0 || err != nil || info.Mode()&0o005 != 0o005 {
		return 0
	}
	// Far above the accounts, and the subordinate ranges, that hosts hand out.
	const unassigned, nobody = 0x7ffc0000, 65534
	for _, id := range []int{unassigned + int(crc32.ChecksumIEEE([]byte(n.Door.Role()))&0xffff), nobody} {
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
