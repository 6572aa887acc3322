package main

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/level/l1"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

func TestVectors(t *testing.T) {
	node := l1.Node(standard.Vocabularies())
	doortest.Conform(t, node, "", node.Vectors)
}
