package spec

// The first version of Landlock's ABI that can withhold each thing.
const (
	ABIRefer    = 2 // allow renames between folders; ABI 1 refuses them all
	ABITruncate = 3
	ABIPorts    = 4 // TCP connect and bind, by port
	ABIDevices  = 5 // ioctl on a device
	ABIScopes   = 6 // signals and abstract sockets that leave the sandbox
	ABISockets  = 9 // connecting to a Unix socket that was made outside
)
