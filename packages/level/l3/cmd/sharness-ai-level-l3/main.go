// Sharness-ai-level-l3 serves the compiler from level 3 to level 2, with an
// organisation's catalogue and ceilings if it is given those.
package main

import (
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

var (
	doors = standard.Vocabularies()
	org   organisation
)

var compiler = level.Compiler[*policy.Nouns, *policy.Manifest]{
	Level: 3, Doors: doors, Files: l3.Contract, Compile: org.compile,
	Flags: []door.Flag{
		{Name: "catalogue", Usage: "offer only the targets in this file", Read: org.readCatalogue},
		{Name: "ceiling", Usage: "narrow every answer by the policy in this file; repeatable", Read: org.readCeiling},
	},
}

func main() { compiler.Main() }
