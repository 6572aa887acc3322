package main

import (
	"os"
	"regexp"
	"slices"
)

// exceptions are TEMPORARY: what still breaks the architecture while the doors move into their folders.
// When the list is empty, delete this file and the calls of excuse. REPO_STRICT=1 shows what is left.
var exceptions = []string{
	`^packages/door/.* names a door`,
}

func excuse(problems []string) []string {
	return slices.DeleteFunc(problems, func(problem string) bool {
		return os.Getenv("REPO_STRICT") == "" && slices.ContainsFunc(exceptions, func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(problem) })
	})
}
