// Package standard lists the doors that the project's programs know. Only a main
// imports it: the launcher and the compilers are handed the list.
package standard

import (
	bashhost "github.com/sharness-ai/sharness-go/packages/bash/host"
	dbhost "github.com/sharness-ai/sharness-go/packages/db/host"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	fshost "github.com/sharness-ai/sharness-go/packages/fs/host"
	kmshost "github.com/sharness-ai/sharness-go/packages/kms/host"
	llmhost "github.com/sharness-ai/sharness-go/packages/llm/host"
	nethost "github.com/sharness-ai/sharness-go/packages/net/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Door is what one door brings to the shared code.
type Door struct {
	Name string
	Hook hook.Hook
}

// Doors has one line for each door.
var Doors = []Door{
	{Name: "sharness.fs", Hook: fshost.Hook{}},
	{Name: "sharness.db", Hook: dbhost.Hook{}},
	{Name: "sharness.net", Hook: nethost.Hook{}},
	{Name: "sharness.llm", Hook: llmhost.Hook{}},
	{Name: "sharness.bash", Hook: bashhost.Hook{}},
	{Name: "sharness.kms", Hook: kmshost.Hook{}},
}

// Hooks returns a new map of each door's hook, by its vocabulary.
func Hooks() map[string]hook.Hook {
	hooks := map[string]hook.Hook{}
	for _, d := range Doors {
		hooks[policy.RoleOf(d.Name)] = d.Hook
	}
	return hooks
}
