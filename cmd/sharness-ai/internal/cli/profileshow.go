package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/level/l4"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func listProfiles(cmd *cobra.Command) error {
	type entry struct {
		Name     string   `json:"name"`
		Summary  string   `json:"summary"`
		Required []string `json:"required"`
		Optional []string `json:"optional"`
	}
	var entries []entry
	table := [][]string{{"PROFILE", "WHAT IT DOES"}}
	for _, name := range l4.Profiles() {
		p, err := l4.ProfileOf(&policy.Role{Profile: name})
		if err != nil {
			return err
		}
		entries, table = append(entries, entry{name, p.Summary, p.Required, p.Optional}), append(table, []string{name, p.Summary})
	}
	return frontend.ReportTable(cmd, map[string][]entry{"profiles": entries}, table)
}

// showProfile describes a profile. As JSON it is the profile's own file, to start another from.
func showProfile(cmd *cobra.Command, doors frontend.Doors, p *policy.Profile) error {
	w := cmd.OutOrStdout()
	if frontend.IsJSON(cmd) {
		text, err := json.Marshal(p, json.Deterministic(true))
		if err != nil {
			return err
		}
		return frontend.WriteJSON(w, jsontext.Value(text))
	}
	fmt.Fprintf(w, "%s: %s\n\n", p.Name, say.Plain(strings.TrimSpace(p.Summary)))
	table := [][]string{{"BLANK", "FLAG", "NEEDED", "GETS"}}
	for _, blank := range slices.Concat(p.Required, p.Optional) {
		needed := map[bool]string{true: "required", false: "optional"}[slices.Contains(p.Required, blank)]
		table = append(table, []string{blank, flagFor(doors, blank), needed, l4.Meaning(doors.Vocabularies(), p, blank)})
	}
	if p.Subcommands != nil {
		table = append(table, nil, []string{"SUBCOMMAND", "GETS"})
	}
	for _, name := range slices.Sorted(maps.Keys(p.Subcommands)) {
		table = append(table, []string{name, p.Subcommands[name].Summary})
	}
	if err := frontend.WriteTable(w, table); err != nil {
		return err
	}
	fixed, err := l4.Fixed(p)
	if err != nil || len(fixed) == 0 {
		return err
	}
	fmt.Fprint(w, "\nWhatever fills them:\n")
	table = nil
	for _, line := range fixed {
		table = append(table, []string{"  " + line.Key, line.Value})
	}
	return frontend.WriteTable(w, table)
}
