package llmrules

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestABlankReplacesNoLimitOfItsProfile(t *testing.T) {
	const valid = `{"pbp":1,"name":"a","summary":"b","required":["workspace"],"grants":{"model":{"names":["m"],"tokens":{"max":5}}}}`
	parse := func(text string) error {
		_, err := policy.Text{JSON: []byte(text)}.Check(new(policy.Profile), policy.Vocabularies{Vocabulary{}})
		return err
	}
	if err := parse(valid); err != nil {
		t.Fatal(err)
	}
	for _, edit := range [][3]string{
		{`"workspace"`, `"workspace","reader"`, "grants.model.quarantine: is required by the blanks"},
		{`"workspace"`, `"workspace","model"`, "grants.model.names: would be replaced"},
		{`"workspace"`, `"workspace","tokens"`, "grants.model.tokens: would be replaced"},
	} {
		if err := parse(strings.Replace(valid, edit[0], edit[1], 1)); err == nil || !strings.Contains(err.Error(), edit[2]) {
			t.Errorf("with %s: got %v, want %q", edit[1], err, edit[2])
		}
	}
}
