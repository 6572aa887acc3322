package spec

// Bare is what stands in for the mounts in a sandbox without namespaces.
type Bare struct {
	// Folder is made before the command starts, and removed when it has ended.
	Folder string
	// Session and Temp lie in Folder, and so does a Home that does not last. Each
	// is "" if the sandbox has none.
	Session, Temp, Home string
	// Self is the binary that the session folder links to.
	Self string
	// Links are made in Home, and lead to what is granted in the real home.
	Links []HomeLink
	Rules []Rule
}

// HomeLink is a symbolic link. Name is relative to the private home.
type HomeLink struct{ Name, Target string }

// Rule is one of Landlock's, for a real path of the host.
type Rule struct {
	Path   string
	Dir    bool
	Rights Rights
}
