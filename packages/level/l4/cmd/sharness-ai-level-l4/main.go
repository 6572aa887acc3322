// Sharness-ai-level-l4 serves the compiler from level 4 to level 3.
package main

import (
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var compiler = level.Compiler[*policy.Role, *policy.Nouns]{
	Level: 4, Files: l4.Contract,
	Compile: func(from *policy.Role, _ policy.Hash) (*policy.Nouns, error) { return l4.Compile(from) },
}

func main() { compiler.Main() }
