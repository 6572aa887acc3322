package policy

// Barrier is how strongly a row is held on a host.
type Barrier string

// The barriers, strongest first.
const (
	Boundary    Barrier = "boundary"    // the subject cannot undo it
	Setting     Barrier = "setting"     // held, but the subject could get around it
	Expectation Barrier = "expectation" // nothing holds it
	NoBarrier   Barrier = "none"        // there is nothing to hold
)

// Hold says what holds a row on a host. It is derived at launch, and is never
// part of a document.
type Hold struct {
	HeldBy  string  `json:"held_by"`
	Barrier Barrier `json:"barrier"`
	// Note says what the holder does not cover, or why there is none.
	Note string `json:"note,omitzero"`
}
