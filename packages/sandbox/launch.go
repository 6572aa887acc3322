package sandbox

import "github.com/sharness-ai/sharness-go/packages/policy"

// Launch describes the bound sandboxes of one session to whatever guards the folders that they write.
type Launch struct {
	// Name is the session's, and Command the app's program without its folder.
	Name, Command string
	// Policy is the hash of the top document, and Inputs the files that it was made from.
	Policy     policy.Hash
	Inputs     []policy.Input
	Mechanisms *policy.Mechanisms
	Host       Host
	// Workspace, Writable and Reviewed are real paths. Reviewed has the folders of [Host.View].
	Workspace          string
	Writable, Reviewed []string
	// Installed finds a program that no app could have written, or returns "".
	Installed func(name string) string
	// Tell gives the person one line.
	Tell func(message string)
}
