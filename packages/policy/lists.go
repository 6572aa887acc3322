package policy

import (
	"fmt"
	"slices"
	"strings"
)

// Distinct drops repeats in place, and keeps the order.
func Distinct[T comparable](list []T) []T { return DistinctBy(list, func(item T) T { return item }) }

// DistinctBy is [Distinct] for items that are alike when their keys are.
func DistinctBy[T any, K comparable](list []T, key func(T) K) []T {
	seen := make(map[K]bool, len(list))
	return slices.DeleteFunc(list, func(item T) bool {
		k := key(item)
		repeat := seen[k]
		seen[k] = true
		return repeat
	})
}

// Extend returns a new list of both, which is empty rather than absent.
func Extend(list, more []string) []string { return append(append([]string{}, list...), more...) }

// MostListed is how many things one line of a report names before it counts the rest.
const MostListed = 8

// List joins items with commas, and counts those after the first most.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
