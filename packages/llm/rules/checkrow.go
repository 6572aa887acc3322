package llmrules

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// CheckModelRow refuses a row that the llm door could not hold. Each op has a list of
// its conditions, so no other is ignored. Upstreams and the twin's turns are its targets' to check.
func CheckModelRow(row policy.Row) error {
	w, held := *cmp.Or(row.Where, new(policy.Where)), policy.Where{}
	whole, resources, conditions := true, []string{"/", Planner, Quarantine}, "its op takes no condition"
	switch row.Op {
	case OpModels, OpTools:
		held.Names, whole, conditions = w.Names, w.Names != nil, "its one condition is names"
	case OpProviderTools:
		whole = w.Names != nil && !slices.ContainsFunc(w.Names, func(name string) bool { return checkProviderTool(name) != nil })
		held.Names, resources, conditions = w.Names, []string{"/"}, `its one condition is names, without "*"`
	case OpCalls:
		held.Count, whole, conditions = w.Count, w.Count != nil, "its one condition is count"
	case OpTokens:
		held.Total, whole, conditions = w.Total, w.Total != nil && w.Total.Field == "", "its one condition is total, without a field"
	case OpAnswer:
		held.Schema, whole, resources, conditions = w.Schema, w.Schema != nil, []string{Quarantine}, "its one condition is schema"
	case OpValues:
		resources = []string{Planner}
	case OpUse:
		if name, rooted := strings.CutPrefix(row.Resource, "/"); !rooted || strings.ContainsAny(name, "/*") {
			return errors.New(`its resource must be "/" and a tool's whole name, or "/" for all`)
		}
		held = policy.Where{
			Never: w.Never, Within: w.Within, Schema: w.Schema, Range: w.Range, MaxBytes: w.MaxBytes, RefuseSecrets: w.RefuseSecrets,
			Count: w.Count, Total: w.Total, Approval: w.Approval, ApprovalSeconds: w.ApprovalSeconds,
		}
		resources, conditions = []string{row.Resource}, "the conditions on a tool are never, within, schema, range, max_bytes, refuse_secrets, count, total and approval"
	case OpWait:
		if wait, err := time.ParseDuration(row.Resource); err != nil || wait <= 0 {
			return errors.New(`its resource must be a time, such as "300s"`)
		}
		resources = []string{row.Resource}
	default:
		return errors.New("this target has no such op")
	}
	switch {
	case row.Subject != "" && row.Subject != policy.RoleApp:
		return errors.New("the door answers the app alone")
	case !slices.Contains(resources, row.Resource):
		return errors.New("its resource must be " + strings.Join(resources, " or "))
	case !whole || !reflect.DeepEqual(w, held):
		return errors.New(conditions)
	}
	return nil
}

func checkProviderTool(name string) error {
	if strings.HasSuffix(name, "*") || policy.CheckListedName(name) != nil {
		return errors.New("must be a tool's whole name")
	}
	return nil
}
