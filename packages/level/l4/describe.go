package l4

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Meaning says what a profile does with one of its blanks.
func Meaning(doors policy.Vocabularies, p *policy.Profile, blank string) string {
	for _, door := range policy.Having[vocabulary.Filler](doors) {
		if meaning := door.Meaning(p, blank); meaning != "" {
			return meaning
		}
	}
	return map[string]string{
		"workspace": workspaceMeaning(p.Workspace), "output": "read and written", "sites": sitesMeaning(doors, p.Sites),
		"secrets": "used on their sites, never seen", "subcommand": "picks a layer, which only takes away",
		"memory_mb": "a cap on memory", "pids": "a cap on processes and threads", "seconds": "a cap on time",
	}[blank]
}

func workspaceMeaning(use policy.WorkspaceUse) string {
	switch {
	case use.Closed:
		return "nothing"
	case !use.Write:
		return "read only"
	}
	return "read and written"
}

func sitesMeaning(doors policy.Vocabularies, use policy.SitesUse) string {
	text := "reached through the " + doors.SitesDoor() + " door"
	if use.OneHost {
		text = "one host, " + text
	}
	if use.Methods != nil {
		text += ", by " + strings.Join(use.Methods, " or ") + " only"
	}
	if most := use.MaxBytes; most != nil && *most == 0 {
		text += ", with no body"
	} else if most != nil {
		text += fmt.Sprintf(", with bodies of up to %d bytes", *most)
	}
	return text
}

// Line is one key of level 3, such as "files.read", and its value.
type Line struct{ Key, Value string }

// Fixed lists what a profile grants whatever fills its blanks. It walks the JSON,
// so that no key can be left out.
func Fixed(p *policy.Profile) (lines []Line, _ error) {
	g := p.Grants
	if n := g.Network; n != nil && p.Takes("sites") && (n.None || reflect.DeepEqual(*n, policy.Network{Sites: []string{}})) {
		g.Network = nil // it only stands until the blank is filled
	}
	text, err := json.Marshal(g)
	if err != nil {
		return nil, err
	}
	if err := flatten(&lines, "", text); err != nil {
		return nil, err
	}
	if p.Presets {
		lines = append(lines, Line{"presets", "a known agent also gets its model's hosts and variables"})
	}
	return lines, nil
}

func flatten(lines *[]Line, key string, value jsontext.Value) error {
	var words []string
	if json.Unmarshal(value, &words) == nil && len(words) > 0 {
		*lines = append(*lines, Line{key, strings.Join(words, " ")})
		return nil
	} else if value.Kind() != '{' || key != "" && string(value) == "{}" || strings.HasSuffix(key, ".schema") {
		*lines = append(*lines, Line{key, strings.Trim(string(value), `"`)})
		return nil
	}
	var members map[string]jsontext.Value
	if err := json.Unmarshal(value, &members); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if err := flatten(lines, strings.TrimPrefix(key+"."+name, "."), members[name]); err != nil {
			return err
		}
	}
	return nil
}
