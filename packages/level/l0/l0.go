// Package l0 is the ground level: what really happens on this host. [Hello]
// attempts forbidden acts in a sandbox and says which were refused. [Probe]
// finds what a process can reach unbound, and what a policy changes about that.
// [Doctor] says what the host can hold.
//
// None of them sends anything beyond the loopback interface.
package l0

import (
	"time"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The profiles that [Hello] has acts for.
const (
	HelloWorld   = "hello-world"
	Orchestrator = "orchestrator"
)

// Outcome is the result of one act.
type Outcome string

// The outcomes. A forbidden act is held only if it succeeded outside the
// sandbox and failed inside; if it failed in both, that proves nothing.
const (
	Held         Outcome = "held"
	NotHeld      Outcome = "not held"
	Inconclusive Outcome = "inconclusive"
	// Works and Broken are for the acts that the policy allows.
	Works  Outcome = "works"
	Broken Outcome = "broken"
)

// Result is one act and what became of it.
type Result struct {
	Act     string  `json:"act"`
	Outcome Outcome `json:"outcome"`
	// Detail is the error that refused it: inside or, if inconclusive, outside.
	Detail string `json:"detail,omitzero"`
}

// Measurement is one run of [Hello].
type Measurement struct {
	Kernel  string      `json:"kernel"`
	Date    time.Time   `json:"date"`
	Mode    string      `json:"mode"`
	Policy  policy.Hash `json:"policy"`
	Profile string      `json:"profile"`
	// OK says that no row is unheld and that every act was held or works, apart
	// from those that the host itself may forbid and did.
	OK      bool     `json:"ok"`
	Results []Result `json:"results"`
	// Rows has each row with its holder and barrier. Unheld names those that nothing holds.
	Rows   []chain.Row `json:"rows"`
	Unheld []string    `json:"unheld"`
	// Delta is for the caller to fill from [Probe], if the policy is a sentence.
	Delta *Delta `json:"delta,omitzero"`
}

// Status is how well the host passes a check.
type Status string

// The statuses.
const (
	Good   Status = "ok"
	Weaker Status = "weaker"
	Failed Status = "failed"
)

// Check is one line of [Doctor].
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix, if set, is what the person can do about it. It may have several lines.
	Fix string `json:"fix,omitzero"`
}
