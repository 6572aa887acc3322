//go:build linux

package tools

import (
	"testing"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
)

func TestMain(m *testing.M) { doortest.Main(m, Door()) }

func TestVectors(t *testing.T) { doortest.ConformTarget(t, Door()) }
