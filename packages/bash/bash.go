// Package bash is sharness.bash: each command in a fresh sandbox, under a named profile.
//
// The node runs nothing itself. It decides rows, approval and limits, asks the
// launcher to start the command in one of the sandboxes that level 1 describes, and
// passes its output through the secret filter. Callers use the kit's package commands.
package bash

import (
	_ "embed"
	"errors"

	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
	//go:embed vectors/bash.json
	vectors []byte
)

const opStdin policy.Op = "stdin"

// Door returns the node.
func Door() door.Door {
	return door.Door{
		Name: "sharness.bash", Mode: policy.Live, Accepts: accepts, Emits: emits, Vectors: vectors, Open: open,
		LocalOnly: errors.New("the bash door runs commands in a launch's own sandboxes, so it cannot serve other machines"),
	}
}

type node struct {
	door.Setup
	rules *rules
	// slots has one element per running command.
	slots  chan struct{}
	inputs inputs
}

// maxRunning bounds the commands that run at once.
const maxRunning = 64

func open(setup door.Setup) (door.Service, error) {
	r, err := compile(setup)
	if err != nil {
		return door.Service{}, err
	}
	n := &node{Setup: setup, rules: r, slots: make(chan struct{}, maxRunning), inputs: inputs{open: map[string]*input{}}}
	return door.Service{Routes: map[policy.Op]door.Handler{bashrules.OpRun: n.run, opStdin: n.inputs.add}}, nil
}
