// Sharness-ai-level-l3 serves the compiler from level 3 to level 2.
package main

import (
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var compiler = level.Compiler[*policy.Nouns, *policy.Manifest]{
	Level: 3, Files: l3.Contract,
	Compile: func(from *policy.Nouns, _ policy.Hash) (*policy.Manifest, error) { return l3.Compile(from) },
}

func main() { compiler.Main() }
