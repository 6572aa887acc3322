package policy

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Conditions returns the keys that are set, as a document spells them.
func (w *Where) Conditions() []string {
	if w == nil {
		return nil
	}
	return usedKeys(reflect.ValueOf(*w))
}

// Only refuses any condition that is not allowed. A door that checks its rows so
// cannot pass over a condition that is added to [Where] later.
func (w *Where) Only(allowed ...string) error {
	for _, key := range w.Conditions() {
		if len(allowed) == 0 {
			return fmt.Errorf("%s has no meaning here: the row takes no condition", key)
		} else if !slices.Contains(allowed, key) {
			return fmt.Errorf("%s has no meaning here: the conditions are %s", key, strings.Join(allowed, ", "))
		}
	}
	return nil
}

// CheckConditions refuses a condition that the fs, net, kms or bash door does not hold
// for the row's op. Those doors start at their first use, so a manifest is checked too.
func CheckConditions(vocabulary string, row Row) error {
	verdicts := []string{"never", "approval", "approval_seconds"}
	var allowed []string
	switch op := row.Op; vocabulary {
	case "fs":
		if op == OpKeyID || op == OpSecretKey || op == OpSessionToken {
			allowed = []string{"secret"}
		} else if !slices.Contains(BucketOps(), op) {
			allowed = append(verdicts, "within", "append_only", "max_bytes", "refuse_secrets", "section", "schema", "range", "count", "total", "after", "executable")
		}
	case "net":
		if !op.IsNetSetting() && op != OpAsk {
			allowed = []string{"methods", "secret", "max_bytes", "count", "total"}
		} else {
			allowed = map[Op][]string{OpResolve: {"address"}, OpProxy: {"secret"}}[op]
		}
	case RoleKMS:
		allowed = append(verdicts, "count")
	case RoleBash:
		allowed = map[Op][]string{OpRun: slices.Concat(verdicts, []string{"count", "max_bytes"}), OpArgs: verdicts}[op]
	default:
		return nil
	}
	return row.Where.Only(allowed...)
}
