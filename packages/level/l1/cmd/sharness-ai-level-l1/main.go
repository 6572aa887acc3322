// Sharness-ai-level-l1 serves the translation of level 1 into other enforcers' forms.
package main

import (
	"github.com/sharness-ai/sharness-go/packages/level/l1"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

func main() { l1.Node(standard.Vocabularies()).Main() }
