// Package launch is what a launch does with the folders that its app writes: which
// get a checkpoint or a view, and what has changed when it ends.
package launch

import "github.com/sharness-ai/sharness-go/packages/sandbox"

// Guard is the launcher's Workspace, for one launch.
type Guard struct {
	// NoUndo makes no copy of the workspace, but for what holding needs.
	NoUndo bool
	// UnguardedGit holds none of git's settings, hooks and indexes.
	UnguardedGit bool
	// Resume names a pending review to go on with, or is "latest".
	Resume string
	// Progress, if set, is told of slow work on a checkpoint, before the command starts and after it ends.
	Progress func(message string)

	// Gaps is set by the time that the launch is ready, and the rest when it has ended.
	Gaps Gaps
	// Changed lists the watched files that changed.
	Changed []string
	// Review is set if the policy has a review row.
	Review *Pending
	// Work is set if the run had a checkpoint, and has been settled.
	Work *Work

	launch sandbox.Launch
	state
}

// Gaps is what a checkpoint does not cover: files that only a hard link keeps, files
// that nothing does, and folders that could not be listed.
type Gaps struct{ Linked, Unsaved, Unread []string }

// Work is what a run did to its workspace.
type Work struct {
	// Files counts the paths that changed outside any git folder, and InGit the others.
	Files, InGit int
	// Held has the paths whose changes were set aside.
	Held []string
}

// Pending is what a run left to review. If that is nothing, it has no name.
type Pending struct {
	Name string
	// Changes counts the paths, and RunByHost those that the person's own tools would run.
	Changes, RunByHost int
}
