package vocabulary

import "github.com/sharness-ai/sharness-go/packages/policy"

// Translator is a vocabulary whose rows another enforcer, such as the server behind the door, can hold.
type Translator interface {
	// Form is the name that `policy translate --to` takes.
	Form() string
	// Translate is given the policy's id, its door, which is zero if it has none, and whom the result is about.
	Translate(id string, d policy.Door, principal string) (Translation, error)
}

// Translation is a policy in another enforcer's form.
type Translation struct {
	Text string
	// Judge is asked about every row of the policy, with the name of the row's door or "".
	Judge func(row policy.Row, door string) Verdict
	Notes []string
}

// Fate is what becomes of a row in a form.
type Fate string

// The fates.
const (
	Held     Fate = "held"     // the app gets what the row says
	Narrower Fate = "narrower" // the app gets less
	Wider    Fate = "wider"    // the app gets more
)

// Verdict is a fate and, unless that is [Held], its cause.
type Verdict struct {
	Fate Fate   `json:"fate"`
	Why  string `json:"why,omitzero"`
	// PerReplica says that each process of the door holds the row by itself.
	PerReplica bool `json:"per_replica,omitzero"`
}

// AsWritten is the verdict on a row that is held.
var AsWritten = Verdict{Fate: Held}

// Less is the verdict on a row of which the app gets less.
func Less(why string) Verdict { return Verdict{Fate: Narrower, Why: why} }

// More is the verdict on a row beyond which the app can go.
func More(why string) Verdict { return Verdict{Fate: Wider, Why: why} }
