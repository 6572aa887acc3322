package main

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
)

func TestVectors(t *testing.T) {
	d, err := compiler.Door()
	if err != nil {
		t.Fatal(err)
	}
	doortest.Conform(t, d, "", d.Vectors)
}
