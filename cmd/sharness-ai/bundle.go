package main

import (
	"github.com/sharness-ai/sharness-go/packages/bash"
	"github.com/sharness-ai/sharness-go/packages/db/sqlite"
	dbtwin "github.com/sharness-ai/sharness-go/packages/db/sqlite/twin"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/fs/disk"
	"github.com/sharness-ai/sharness-go/packages/fs/disk/twin"
	s3twin "github.com/sharness-ai/sharness-go/packages/fs/s3/twin"
	"github.com/sharness-ai/sharness-go/packages/kms"
	"github.com/sharness-ai/sharness-go/packages/llm/tools"
	llmtwin "github.com/sharness-ai/sharness-go/packages/llm/tools/twin"
	"github.com/sharness-ai/sharness-go/packages/net/direct"
	nettwin "github.com/sharness-ai/sharness-go/packages/net/direct/twin"
	"github.com/sharness-ai/sharness-go/packages/net/proxy"
)

// bundle has the light nodes by exec name, so that one file does the main job.
// The binary is a node when it is started under the node's name, so each still
// runs as a process of its own. No other file of the front door imports a door.
var bundle = map[string]func() door.Door{
	"sharness-ai-bash":            bash.Door,
	"sharness-ai-db-sqlite":       sqlite.Door,
	"sharness-ai-db-sqlite-twin":  dbtwin.Door,
	"sharness-ai-fs-disk":         disk.Door,
	"sharness-ai-fs-disk-twin":    twin.Door,
	"sharness-ai-fs-s3-twin":      s3twin.Door,
	"sharness-ai-kms":             kms.Door,
	"sharness-ai-llm-tools":       tools.Door,
	"sharness-ai-llm-tools-twin":  llmtwin.Door,
	"sharness-ai-net-direct":      direct.Door,
	"sharness-ai-net-direct-twin": nettwin.Door,
	"sharness-ai-net-proxy":       proxy.Door,
}
