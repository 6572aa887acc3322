// Package view arranges a traced chain for people: its rows in the words that were
// written, the grid of levels by doors, and the page that has both.
//
// It decides nothing. Every link between two levels is from [chain.Chain.Trace].
package view

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// LevelName returns "intent" for 5, and so on down to "ground".
func LevelName(level int) string {
	return [...]string{"ground", "mechanisms", "manifest", "nouns", "profile", "intent"}[level]
}

// Key returns a term's key as its author would say it, after its fragment's name if it has one.
func Key(t chain.Term) string {
	if key, inFragment := strings.CutPrefix(t.Key, "with."); inFragment && strings.HasPrefix(t.Of, "with[") {
		return t.Of + " " + key
	} else if inFragment {
		return fmt.Sprintf("with %q %s", t.Of, key)
	} else if _, key, ok := strings.Cut(t.Key, "."); ok && t.Of != "" {
		return t.Of + " " + key
	}
	return strings.TrimPrefix(strings.TrimPrefix(t.Key, "contain."), "blanks.")
}

func lastKey(t chain.Term) string { return t.Key[strings.LastIndexByte(t.Key, '.')+1:] }

// Value returns a term's value, in words if it is a row, a mount, a listener or an edge.
func Value(t chain.Term) string {
	var row policy.Row
	var mount policy.Mount
	var listener policy.Listener
	var edge policy.Edge
	switch key := lastKey(t); {
	case (key == "rows" || key == "needs") && json.Unmarshal(t.Value, &row) == nil:
		return row.String()
	case key == "mounts" && json.Unmarshal(t.Value, &mount) == nil:
		if mount.Access == nil {
			return fmt.Sprintf("%s %s", mount.Kind, mount.Path)
		}
		return fmt.Sprintf("%s %s %v", mount.Kind, mount.Path, mount.Access)
	case key == "listeners" && json.Unmarshal(t.Value, &listener) == nil:
		return fmt.Sprintf("%s %s is the %s face of %s", listener.Network, listener.Address, listener.Face, listener.Door)
	case key == "edges" && json.Unmarshal(t.Value, &edge) == nil:
		return edge.From + " may call " + edge.To
	}
	if subject, conditions := subjectOf(t); subject != "" {
		return strings.TrimSuffix(subject+" "+conditions, " {}")
	}
	return t.Text()
}

// subjectOf splits an entry that puts conditions on a path or a site.
func subjectOf(t chain.Term) (subject, conditions string) {
	var keys map[string]jsontext.Value
	name := map[string]string{"guard": "path", "requests": "site"}[lastKey(t)]
	if name == "" || json.Unmarshal(t.Value, &keys) != nil || json.Unmarshal(keys[name], &subject) != nil {
		return "", ""
	}
	delete(keys, name)
	rest, _ := json.Marshal(keys, json.Deterministic(true)) // it was just read
	return subject, string(rest)
}

// Count returns "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// groups keeps lists by key, in the order in which the keys first came.
type groups[K comparable, V any] struct {
	keys  []K
	lists map[K][]V
}

func (g *groups[K, V]) add(key K, value V) {
	if g.lists == nil {
		g.lists = map[K][]V{}
	}
	if g.lists[key] == nil {
		g.keys = append(g.keys, key)
	}
	g.lists[key] = append(g.lists[key], value)
}
