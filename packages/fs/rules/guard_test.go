package fsrules

import (
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestAGuardsQuotaIsChecked(t *testing.T) {
	const valid = `{pbp: 1, level: 3, id: a, files: {guard: [{path: ./ledger, at_most: {bytes: 100, writes: 5, per: hour}}]}}`
	parse := func(text string) error {
		_, err := policy.Parse("p.yaml", []byte(text), Vocabulary{})
		return err
	}
	if err := parse(valid); err != nil {
		t.Fatal(err)
	}
	for _, edit := range [][3]string{
		{"hour", "week", `at_most.per: "week" is not one of`},
		{"writes: 5, ", "", "neither is set"},
		{"100", "-1", "at_most.bytes: must not be negative"},
		{"./ledger", "ledger", "files.guard[0].path"},
	} {
		if err := parse(strings.Replace(valid, edit[0], edit[1], 1)); err == nil || !strings.Contains(err.Error(), edit[2]) {
			t.Errorf("with %s: got %v, want %q", edit[1], err, edit[2])
		}
	}
}

func TestAProfilesGuardIsChecked(t *testing.T) {
	const valid = `{"pbp":1,"name":"a","summary":"b","required":["workspace","output"],"output":{"guard":{"at_most":{"bytes":9}}}}`
	parse := func(text string) error {
		_, err := policy.Text{JSON: []byte(text)}.Check(new(policy.Profile), policy.Vocabularies{Vocabulary{}})
		return err
	}
	if err := parse(valid); err != nil {
		t.Fatal(err)
	}
	for _, edit := range [][3]string{
		{"9", "-9", "output.guard.at_most.bytes: must not be negative"},
	} {
		if err := parse(strings.Replace(valid, edit[0], edit[1], 1)); err == nil || !strings.Contains(err.Error(), edit[2]) {
			t.Errorf("with %s: got %v, want %q", edit[1], err, edit[2])
		}
	}
}

func TestGuardAsARow(t *testing.T) {
	guard := Guard{Path: "./ledger", AppendOnly: true, AtMost: &AtMost{Bytes: new(int64(100)), Writes: new(int64(5)), TotalBytes: new(int64(900)), Per: "hour"}}
	got := policy.Row{Subject: "app", Resource: guard.Path, Op: policy.OpWrite, Where: guard.Where()}.String()
	const want = `app: write ./ledger where {"append_only":true,"max_bytes":100,"count":{"max":5,"seconds":3600},"total":{"max":900,"seconds":3600}}`
	if got != want {
		t.Errorf("got %s", got)
	}
}
