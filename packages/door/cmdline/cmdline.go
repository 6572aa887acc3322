// Package cmdline has what every program's command line is held to.
package cmdline

import (
	"fmt"

	"github.com/spf13/pflag"
)

// Repeated returns the flags that take one value and are given two, of which pflag keeps the
// last. flags must have parsed args already.
func Repeated(flags *pflag.FlagSet, args []string) (names []string) {
	given := map[string]string{}
	_ = flags.ParseAll(args, func(flag *pflag.Flag, value string) error { // this sets nothing, and the first parsing has reported any fault
		_, isList := flag.Value.(pflag.SliceValue)
		if earlier, repeated := given[flag.Name]; repeated && earlier != value && !isList {
			names = append(names, flag.Name)
		}
		given[flag.Name] = value
		return nil
	})
	return names
}

// Refuse returns the error for such flags, if there are any. It quotes no value, since one may hold a password.
func Refuse(repeated []string) error {
	if len(repeated) == 0 {
		return nil
	}
	return fmt.Errorf("--%s takes one value, and is given two different ones", repeated[0])
}
