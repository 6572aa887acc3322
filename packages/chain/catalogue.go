package chain

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/level/l3"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// InCatalogue reports whether a program is that of one of the project's own targets.
func InCatalogue(exec string) bool {
	targets, _ := l3.Targets() // it is built in
	return slices.ContainsFunc(targets, func(t policy.Door) bool { return t.Exec == exec })
}
