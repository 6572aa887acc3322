package spec

// Bare is what stands in for the mounts in a sandbox without namespaces.
type Bare struct {
	// Folder is made before the command starts, and removed when it has ended.
	Folder string
	// Session and Temp lie in Folder, and so does a Home that does not last. Each
	// is "" if the sandbox has none.
	Session, Temp, Home string
	// Programs are linked to from the session folder's bin.
	Programs []Program
	// Links are made in Home, and lead to what is granted in the real home.
	Links []HomeLink
	Rules []Rule
}

// Program is a file of the host, and the name that it is started by.
type Program struct{ Name, Target string }

// HomeLink is a symbolic link. Name is relative to the private home.
type HomeLink struct{ Name, Target string }

// Rule is one of Landlock's, for a real path of the host.
type Rule struct {
	Path   string
	Dir    bool
	Rights Rights
}
