package main

import (
	"fmt"
	"go/ast"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// lowerWord matches "role" and "Key" in "roleKMSKey". What lies between is a word in capitals.
var lowerWord = regexp.MustCompile(`[A-Z][a-z]+|[a-z]+`)

// excused matches the comment on a word that means something else, such as the
// shell, or on a name that doors outside this repository already use.
var excused = regexp.MustCompile(`not the door|a published name`)

// checkDoorNames reports each string and identifier of a shared module that names a door.
// A comment on the line may excuse it.
func (r *repo) checkDoorNames(m *module) (problems []string) {
	if !m.isShared() {
		return nil
	}
	var doors, roles []string
	for _, other := range r.modules {
		if other.door() != "" {
			doors, roles = append(doors, other.door()), append(roles, other.role())
		}
	}
	inText := regexp.MustCompile(fmt.Sprintf(`\bsharness(\.|-ai-)(%s)\b|\b(%[1]s) door\b`, strings.Join(doors, "|")))
	for _, s := range m.sources {
		if s.isTest() || doors == nil {
			continue
		}
		report := func(at token.Pos, name string) {
			line := r.files.Position(at).Line
			if !slices.ContainsFunc(s.syntax.Comments, func(c *ast.CommentGroup) bool {
				return r.files.Position(c.Pos()).Line == line && excused.MatchString(c.Text())
			}) {
				problems = append(problems, fmt.Sprintf("%s:%d: %s names a door, but shared code learns of doors from their vocabularies and hooks", s.name, line, name))
			}
		}
		ast.Inspect(s.syntax, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.ImportSpec:
				return false
			case *ast.Ident:
				if namesDoor(node.Name, doors) {
					report(node.Pos(), node.Name)
				}
			case *ast.BasicLit:
				text, _ := strconv.Unquote(node.Value) // a number has no text
				if slices.Contains(roles, text) || inText.MatchString(text) {
					report(node.Pos(), fmt.Sprintf("%.60q", text))
				}
			}
			return true
		})
	}
	return problems
}

// namesDoor reports whether an identifier has a door's name among its words. The standard
// library and the kernel use "net" and "fs" too, so those count only in a name such as RoleNet.
func namesDoor(identifier string, doors []string) bool {
	words := strings.Fields(strings.ToLower(lowerWord.ReplaceAllString(identifier, " $0 ")))
	aboutDoors := slices.ContainsFunc(words, func(word string) bool { return word == "door" || word == "role" || word == "vocabulary" })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains(doors, word) && (aboutDoors || word != "net" && word != "fs")
	})
}
