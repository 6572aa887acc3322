package main

import (
	"strings"
	"testing"
)

func TestLineBudgets(t *testing.T) {
	for role, most := range budgets {
		dir := "packages/" + role
		lines := func(n int) string { return "package p\n" + strings.Repeat("//\n", n-1) }
		c := newCheckout(t, tree{}.with(dir))
		c.write(tree{dir + "/p.go": lines(most), dir + "/p_test.go": lines(most)})
		c.passes("sync")
		c.passes("check")
		c.write(tree{dir + "/p.go": lines(most + 1)})
		c.fails("lines outside its tests", "check")
	}
}
