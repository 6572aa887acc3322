// Sharness-ai-level-l2 serves the compiler from level 2 to level 1.
package main

import (
	"github.com/sharness-ai/sharness-go/packages/door/level"
	"github.com/sharness-ai/sharness-go/packages/level/l2"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

var compiler = level.Compiler[*policy.Manifest, *policy.Mechanisms]{
	Level: 2, Doors: standard.Vocabularies(), Files: l2.Contract,
	Compile: l2.Compile,
}

func main() { compiler.Main() }
