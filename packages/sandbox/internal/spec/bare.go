package spec

// Bare is what replaces the mounts in a sandbox without namespaces.
type Bare struct {
	// Folder is made before the command starts, and removed when it has ended.
	Folder string
	// Temp lies in Folder, or is "". So do the session folder and a home that does not last.
	Temp string
	// Programs are linked to from the session folder's bin.
	Programs []Symlink
	// GivenHome is the caller's home as the environment names it, links and all.
	GivenHome string
	// Places are the paths that would have been mounts.
	Places []string
}

// Symlink is a symbolic link. Name is relative to the folder that it is made in.
type Symlink struct{ Name, Target string }
