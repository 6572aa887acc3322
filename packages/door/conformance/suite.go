// Package conformance runs a door's vectors against a node: one that is running,
// with [Run], or any program that speaks the start-up protocol, with [Program.Run].
package conformance

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Suite is a door's vectors.
type Suite struct {
	PBP int `json:"pbp"`
	// Door is the vocabulary's name, such as "sharness.echo".
	Door    string   `json:"door"`
	Vectors []Vector `json:"vectors"`
}

// Vector is one behaviour. Its rows keep to resources of its own, so that one node
// can hold the rows of the whole suite.
type Vector struct {
	Name  string       `json:"name"`
	Rows  []policy.Row `json:"rows,omitzero"`
	Steps []Step       `json:"steps"`
}

// Step is one request by the app, and what must come back. In its paths and texts
// "{run}" stands for a word that differs from run to run.
type Step struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Body   string `json:"body,omitzero"`
	// Chunks is a body of unstated length that is sent in these pieces, after Pad spaces.
	Chunks []string `json:"chunks,omitzero"`
	Pad    int      `json:"pad,omitzero"`
	// Fresh marks a step that needs a node which has not run the suite before.
	// If it fails on one that may have, the vector is inconclusive.
	Fresh bool `json:"fresh,omitzero"`

	Status int `json:"status"`
	// Row is text that a denial's row must contain.
	Row string `json:"row,omitzero"`
	// Reply is the whole answer; Contains and Lacks are pieces of it.
	Reply    *string  `json:"reply,omitzero"`
	Contains []string `json:"contains,omitzero"`
	Lacks    []string `json:"lacks,omitzero"`
}

// Parse reads a suite.
func Parse(text []byte) (Suite, error) {
	var s Suite
	if err := json.Unmarshal(text, &s, json.RejectUnknownMembers(true)); err != nil {
		return s, fmt.Errorf("the conformance suite: %w", err)
	}
	empty := func(v Vector) bool { return len(v.Steps) == 0 }
	if s.PBP != policy.Version || len(s.Vectors) == 0 || slices.ContainsFunc(s.Vectors, empty) {
		return s, errors.New(`a conformance suite needs "pbp": 1 and vectors, each with steps`)
	}
	return s, nil
}

// Policy returns the rows that a node needs for every vector to be conclusive.
func (s Suite) Policy() wire.DoorPolicy {
	p := wire.DoorPolicy{PBP: policy.Version, ID: "conformance"}
	for _, v := range s.Vectors {
		p.Rows = append(p.Rows, v.Rows...)
	}
	return p
}

// Outcome is what a vector showed.
type Outcome string

// The outcomes.
const (
	Held         Outcome = "held"         // the node did what the vector says
	Refused      Outcome = "refused"      // it did something else, and is refused as a node of this door
	Inconclusive Outcome = "inconclusive" // the vector could not be run
)

// Result is one vector's outcome. Its reason is safe on a terminal.
type Result struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Reason  string  `json:"reason,omitzero"`
}

// Report is the outcome of a suite on one node.
type Report struct {
	Node    string      `json:"node"`
	Mode    policy.Mode `json:"mode"`
	Results []Result    `json:"results"`
}

// Count returns how many results have an outcome.
func (r Report) Count(outcome Outcome) (n int) {
	for _, result := range r.Results {
		if result.Outcome == outcome {
			n++
		}
	}
	return n
}

// Held reports whether every vector held.
func (r Report) Held() bool { return len(r.Results) > 0 && r.Count(Held) == len(r.Results) }
