// Sharness-ai-level-l5 serves the compiler from level 5 to level 4.
package main

import (
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/level/l5"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

var compiler = level.Compiler[*policy.Intent, *policy.Role]{
	Level: 5, Doors: standard.Vocabularies(), Files: l5.Contract,
	Compile: func(_ policy.Vocabularies, from *policy.Intent, _ policy.Hash) (*policy.Role, error) {
		return l5.Compile(from)
	},
}

func main() { compiler.Main() }
