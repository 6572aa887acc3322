// Package vocabulary is what a door's rules implement, and what the compilers hand them.
// All of it is pure.
package vocabulary

import "github.com/sharness-ai/sharness-go/packages/policy"

// Vocabulary is one door's part of the policy language: its keys, and the rows that they become.
//
// It may also be a [Filler], [Confiner], [Connector], [Describer] or [Decider], a
// [policy.Completer], and a Narrower of the package narrow.
type Vocabulary interface {
	policy.Vocabulary
	// Compile adds what the door's keys grant to a manifest.
	Compile(*Builder) error
	// Bound adds what the door's keys allow to a layer.
	Bound(*Builder) error
}

// Confiner gives a door's own process the mounts that its needs do not say.
type Confiner interface {
	Confine(policy.Door) []policy.Mount
}

// Connector gives a sandbox that has an edge to a door that door's plain faces.
// Errors are located at the pointer at.
type Connector interface {
	Connect(sandbox *policy.Confinement, d policy.Door, all policy.Vocabularies, at string) error
}
