package sandbox

import "github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"

// Weaknesses names what this host leaves open that a newer one, or one with
// namespaces, would close.
func (h Host) Weaknesses() []string {
	var open []string
	if h.ABI < spec.ABIRefer {
		open = append(open, "Landlock ABI 1 refuses every rename between folders, so some tools fail; Linux 5.19 mends that")
	}
	if !h.Bare {
		if h.ABI < spec.ABISockets {
			open = append(open, "below Landlock ABI 9, a Unix socket of the host that lies in a granted folder can be connected to")
		}
		return open
	}
	open = append(open,
		"the app can see that any path exists, with its size, owner and changes, and the host's processes and sockets in /proc, with their arguments; it cannot read the files",
		"a server that the app starts is open to every user of this machine's loopback",
		"a readable program can be run through the dynamic loader, without an exec row, and a device that lies in a granted folder can be opened",
		"the app's processes can debug each other even if they ask not to be, and outlive a supervisor that is killed, still confined",
	)
	if h.ABI < spec.ABIScopes {
		open = append(open, "below Landlock ABI 6, a signal is checked by process id, and could reach a process that takes over the id at that moment")
	}
	return open
}
