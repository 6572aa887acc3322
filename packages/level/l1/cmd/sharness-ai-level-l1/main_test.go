package main

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/level/l1"
)

func TestVectors(t *testing.T) {
	node := l1.Node()
	doortest.Conform(t, node, "", node.Vectors)
}
