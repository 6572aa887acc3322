// Sharness-ai-level-l4 serves the compiler from level 4 to level 3.
package main

import (
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

var compiler = level.Compiler[*policy.Role, *policy.Nouns]{
	Level: 4, Doors: standard.Vocabularies(), Files: l4.Contract,
	Compile: func(doors policy.Vocabularies, from *policy.Role, _ policy.Hash) (*policy.Nouns, error) {
		return l4.Compile(doors, nil, from)
	},
}

func main() { compiler.Main() }
