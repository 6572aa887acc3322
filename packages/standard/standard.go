// Package standard lists the doors that the project's programs know. Only a main
// imports it: the launcher and the compilers are handed the list.
package standard

import (
	bashcli "github.com/sharness-ai/sharness-go/packages/bash/cli"
	dbcli "github.com/sharness-ai/sharness-go/packages/db/cli"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	fscli "github.com/sharness-ai/sharness-go/packages/fs/cli"
	kmscli "github.com/sharness-ai/sharness-go/packages/kms/cli"
	llmcli "github.com/sharness-ai/sharness-go/packages/llm/cli"
	netcli "github.com/sharness-ai/sharness-go/packages/net/cli"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Doors has one line for each door. They are compiled in this order, which the
// hashes of policies depend on, so a new door goes last.
var Doors = frontend.Doors{
	kmscli.Door,
	bashcli.Door,
	dbcli.Door,
	llmcli.Door,
	netcli.Door,
	fscli.Door,
}

// Vocabularies returns each door's part of the policy language.
func Vocabularies() policy.Vocabularies { return Doors.Vocabularies() }
