package main

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/level/leveltest"
)

func TestVectors(t *testing.T) { leveltest.Run(t, compiler) }
