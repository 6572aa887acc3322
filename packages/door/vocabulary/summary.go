package vocabulary

import "github.com/sharness-ai/sharness-go/packages/policy"

// Describer is a vocabulary that has a part in the lines which a launch starts with.
type Describer interface{ Describe(policy.Door, *Summary) }

// Summary is what the doors say at the start of a launch.
type Summary struct {
	Doors policy.Vocabularies
	// Sites and Also are items of the sentence's two lists.
	Sites, Also []string
	// Waits, Remarks, Secrets and Lines are whole lines, in the order in which they are printed.
	Waits, Remarks, Secrets, Lines []string
	// Covered are rows of the app that the lines stand for, and which need no words of their own.
	Covered []policy.Row
}

// Decider is a vocabulary that answers `why`, with the door's own matcher.
type Decider interface {
	// Decide returns false if the subject is not of this door's kind. The door has no
	// rows if the policy lacks it. app is the app's own rows.
	Decide(subject string, d policy.Door, app []policy.Row) (Decision, bool)
}

// Decision says whether the app may have one thing, and why.
type Decision struct {
	// Subject is the thing, in its usual spelling.
	Subject string
	Op      policy.Op
	Allowed bool
	// Row is the row that decides. Without one, Reason does.
	Row    *policy.Row
	Reason string
	// Flag and Key would grant what is refused, if anything would.
	Flag, Key string
}
