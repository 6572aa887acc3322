package l4_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

const vendorProfile = `pbp: 1
name: acme
summary: Converts.
required: [workspace]
optional: [sites, output]
workspace: {write: true, watch: [.acme/*]}
output: {guard: {at_most: {bytes: 9}}}
sites: {methods: [GET]}
grants:
  files: {read: [/usr]}
`

func TestProfileFileRefusals(t *testing.T) {
	if _, err := parseProfile("p.yaml", vendorProfile); err != nil {
		t.Fatal(err)
	}
	for _, e := range []edit{
		{"pbp: 1\n", "", "pbp: must be 1"},
		{"pbp: 1", `pbp: "1"`, "p.yaml:1: pbp: must be an integer, without quotes"},
		{"name: acme", "name: a/b", "p.yaml:2: name: must be 1 to 64"},
		{"summary", "sumary", `p.yaml:3: sumary: unknown key "sumary"; the nearest valid key is "summary"`},
		{"[workspace]", "[]", "must list workspace"},
		{"[sites,", "[site,", `p.yaml:5: optional[0]: "site" is not one of`},
		{"[sites,", "[sites, workspace,", "optional[1]: is required too"},
		{"[sites, output]", "[output]", "p.yaml:8: sites: would hold nothing"},
		{"[sites, output]", "[sites]", "p.yaml:7: output: would hold nothing"},
		{"write: true", "closed: true", "workspace.closed: cannot go with"},
		{".acme/*", "../x", "workspace.watch[0]: must be a pattern within the workspace"},
		{"[sites,", "[sites, subcommand,", "subcommands: and the required blank subcommand go together"},
		{"[workspace]", "[workspace, subcommand]\nsubcommands: {a: {summary: s, keeps: [pids]}}", `p.yaml:5: subcommands.a.keeps[0]: "pids" is not one of`},
		{"GET", "get", "sites.methods[0]: a method is written in capitals"},
		{"/usr", "usr", "p.yaml:10: grants.files.read[0]"},
		{"Converts.", strings.Repeat("x", policy.MaxBytes), "1 MiB"},
	} {
		_, err := parseProfile("p.yaml", strings.Replace(vendorProfile, e.old, e.new, 1))
		wantRefusal(t, err, e.want)
	}
}

func TestHowAProfileWasSavedChangesNothing(t *testing.T) {
	plain, err := parseProfile("p.yaml", vendorProfile)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := parseProfile("P.YML", "\ufeff# mine\r\n"+strings.ReplaceAll(vendorProfile, "\n", "\r\n"))
	if err != nil || saved.Hash != plain.Hash {
		t.Errorf("got %v and %v, want %s", saved, err, plain.Hash)
	}
}

func TestAProfileIsNoPolicy(t *testing.T) {
	_, err := policy.Parse("p.yaml", []byte(vendorProfile))
	wantRefusal(t, err, "p.yaml:3: summary: belongs to a profile, which is no policy; check it with `sharness-ai profile FILE`")
}

func parseProfile(name, text string) (*l4.ProfileFile, error) {
	return l4.ReadProfile(policy.Input{Path: name, Data: []byte(text)}, standard.Vocabularies())
}

func wantRefusal(t testing.TB, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*policy.Error](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %T %v, want a *policy.Error with %q", err, err, want)
	}
}

// edit is one change that makes a valid document invalid.
type edit struct{ old, new, want string }
