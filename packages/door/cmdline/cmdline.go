// Package cmdline has what every program's command line is held to.
package cmdline

import (
	"fmt"

	"github.com/spf13/pflag"
)

// RefuseRepeats refuses a flag that takes one value and is given two, of which pflag would keep the
// last. flags must have parsed args already. The error quotes no value, since one may hold a password.
func RefuseRepeats(flags *pflag.FlagSet, args []string) (refusal error) {
	given := map[string]string{}
	_ = flags.ParseAll(args, func(flag *pflag.Flag, value string) error { // this sets nothing, and the first parsing has reported any fault
		_, isList := flag.Value.(pflag.SliceValue)
		if earlier, repeated := given[flag.Name]; repeated && earlier != value && !isList {
			refusal = fmt.Errorf("--%s takes one value, and is given two different ones", flag.Name)
		}
		given[flag.Name] = value
		return nil
	})
	return refusal
}
