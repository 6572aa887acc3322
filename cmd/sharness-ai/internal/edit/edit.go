// Package edit writes policy files for people: starters, changes to one key that
// keep the rest as it was written, and the schema that their editors read.
package edit

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Schema is the JSON Schema of a policy file of any level. tools/schemas writes it.
//
//go:embed schema.json
var Schema string

//go:embed starters
var starters embed.FS

// Starter returns a first policy of a level, for a file of that name. JSON has no comments.
func Starter(name string, level int) ([]byte, error) {
	text, err := starters.ReadFile(fmt.Sprintf("starters/%d.yaml", level))
	if err != nil {
		return nil, fmt.Errorf("the level is 5, 4, 3, 2 or 1, not %d", level)
	} else if !isJSON(name, text) {
		return text, nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	return writeJSON(root.Content[0], "  ")
}

// isJSON chooses the syntax as the policy module does.
func isJSON(name string, text []byte) bool {
	ext := strings.ToLower(filepath.Ext(name))
	return ext == ".json" || ext != ".yaml" && ext != ".yml" && bytes.HasPrefix(bytes.TrimSpace(text), []byte("{"))
}

// Changes are applied in this order. Each is KEY=VALUE; Remove also takes KEY alone.
type Changes struct{ Remove, Set, Add []string }

const byteOrderMark = "\ufeff"

// Apply returns a valid document's text with the changes made. The result keeps the
// syntax, order of keys, comments and line ends, and is for the caller to check.
func Apply(doors policy.Vocabularies, name string, text []byte, changes Changes) ([]byte, error) {
	doc, err := policy.Parse(name, text, doors...)
	if err != nil {
		return nil, err
	} else if !utf8.Valid(text) {
		return nil, errors.New("the file is UTF-16, and would not be written back as that; save it as UTF-8 first")
	}
	text, marked := bytes.CutPrefix(text, []byte(byteOrderMark))
	crlf := bytes.Contains(text, []byte("\r\n"))
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))

	var syntax interface {
		read(text []byte) (*yaml.Node, error)
		write() ([]byte, error)
	} = new(yamlFile)
	if isJSON(name, text) {
		syntax = new(jsonFile)
	}
	root, err := syntax.read(text)
	if err != nil {
		return nil, err
	}
	t := tree{root: root, doc: doc}
	if err := t.apply(changes); err != nil {
		return nil, err
	} else if t.changed {
		if text, err = syntax.write(); err != nil {
			return nil, err
		}
	}
	if crlf {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if marked {
		text = append([]byte(byteOrderMark), text...)
	}
	return text, nil
}

// indentOf returns the white space before the first indented line.
func indentOf(text []byte) string {
	for line := range bytes.Lines(text) {
		rest := bytes.TrimLeft(line, " \t")
		if len(rest) < len(line) && len(rest) > 1 && rest[0] != '#' {
			return string(line[:len(line)-len(rest)])
		}
	}
	return "  "
}
