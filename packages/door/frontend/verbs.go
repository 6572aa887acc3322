package frontend

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/audit"
)

// Verbs are those that the program offers every door. A target's program does their work.
type Verbs struct {
	Serve, Hello, Call *cobra.Command
	// Forward hands a verb, with its flags and arguments, to the door's first installed target.
	Forward func(*cobra.Command, []string) error
}

// Launches, as an annotation, marks a verb whose own failures are status 125, since the lower
// ones belong to the command that it runs. Any other verb's error is status 1.
const Launches = "launches"

// Exit is an exit status whose cause has been reported already.
type Exit int

func (Exit) Error() string { return "already reported" }

// UsageError is wrong usage that a verb finds after its flags are parsed. It is status 2.
type UsageError struct{ error }

// Usagef returns a [UsageError].
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// SessionLogs returns the path of each session's audit log.
func SessionLogs() ([]string, error) {
	state, err := audit.StateDir()
	if err != nil {
		return nil, err
	}
	dirs, err := audit.Sessions(state)
	for i, dir := range dirs {
		dirs[i] = filepath.Join(dir, audit.FileName)
	}
	return dirs, err
}

// FindLog returns the audit log of a session that the person has named.
func FindLog(session string) (string, error) {
	state, _ := audit.StateDir() // a path needs none
	return audit.Find(state, session)
}

// OneOf completes a word from a list.
func OneOf(choices ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(slices.Clone(choices), func(c string) bool { return !strings.HasPrefix(c, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}
