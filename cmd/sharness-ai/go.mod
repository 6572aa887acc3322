module github.com/sharness-ai/sharness-go/cmd/sharness-ai

go 1.26.0

require (
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/go-json-experiment/json v1.27.2
	github.com/rogpeppe/go-internal v1.16.0
	github.com/sharness-ai/sharness-go/packages/db v0.0.0
	github.com/sharness-ai/sharness-go/packages/door v0.0.0
	github.com/sharness-ai/sharness-go/packages/fs/disk v0.0.0
	github.com/sharness-ai/sharness-go/packages/fs/disk/twin v0.0.0
	github.com/sharness-ai/sharness-go/packages/launcher v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l3 v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l4 v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l5 v0.0.0
	github.com/sharness-ai/sharness-go/packages/llm v0.0.0
	github.com/sharness-ai/sharness-go/packages/net/direct v0.0.0
	github.com/sharness-ai/sharness-go/packages/policy v0.0.0
	github.com/sharness-ai/sharness-go/packages/sandbox v0.0.0
	github.com/spf13/cobra v1.10.2
	github.com/spf13/pflag v1.1.0
	golang.org/x/term v0.49.0
)

require (
	github.com/hanwen/go-fuse/v2 v2.12.1 // indirect
	github.com/ncruces/go-sqlite3 v0.38.1 // indirect
	github.com/ncruces/go-sqlite3-wasm/v6 v6.7.35401 // indirect
	github.com/ncruces/julianday v1.0.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/google/jsonschema-go v0.4.4 // indirect
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/landlock-lsm/go-landlock v0.11.2 // indirect
	github.com/sharness-ai/sharness-go/packages/bash v0.0.0
	github.com/sharness-ai/sharness-go/packages/chain v0.0.0
	github.com/sharness-ai/sharness-go/packages/db/sqlite v0.0.0
	github.com/sharness-ai/sharness-go/packages/db/sqlite/twin v0.0.0
	github.com/sharness-ai/sharness-go/packages/fs v0.0.0
	github.com/sharness-ai/sharness-go/packages/fs/s3/twin v0.0.0
	github.com/sharness-ai/sharness-go/packages/kms v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l0 v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l1 v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l2 v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/llm/tools v0.0.0
	github.com/sharness-ai/sharness-go/packages/llm/tools/twin v0.0.0
	github.com/sharness-ai/sharness-go/packages/net v0.0.0
	github.com/sharness-ai/sharness-go/packages/net/direct/twin v0.0.0
	github.com/sharness-ai/sharness-go/packages/net/proxy v0.0.0
	github.com/sharness-ai/sharness-go/packages/standard v0.0.0
	github.com/sharness-ai/sharness-go/packages/workspace v0.0.0
	github.com/spiffe/go-spiffe/v2 v2.9.0 // indirect
	go.yaml.in/yaml/v4 v4.0.0
	golang.org/x/net v0.64.0 // indirect
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.44.0 // indirect
	golang.org/x/tools v0.52.0 // indirect
	kernel.org/pub/linux/libs/security/libcap/psx v1.2.78 // indirect
)

replace (
	github.com/sharness-ai/sharness-go/packages/bash => ../../packages/bash
	github.com/sharness-ai/sharness-go/packages/chain => ../../packages/chain
	github.com/sharness-ai/sharness-go/packages/db => ../../packages/db
	github.com/sharness-ai/sharness-go/packages/db/sqlite => ../../packages/db/sqlite
	github.com/sharness-ai/sharness-go/packages/db/sqlite/twin => ../../packages/db/sqlite/twin
	github.com/sharness-ai/sharness-go/packages/door => ../../packages/door
	github.com/sharness-ai/sharness-go/packages/fs => ../../packages/fs
	github.com/sharness-ai/sharness-go/packages/fs/disk => ../../packages/fs/disk
	github.com/sharness-ai/sharness-go/packages/fs/disk/twin => ../../packages/fs/disk/twin
	github.com/sharness-ai/sharness-go/packages/fs/s3/twin => ../../packages/fs/s3/twin
	github.com/sharness-ai/sharness-go/packages/kms => ../../packages/kms
	github.com/sharness-ai/sharness-go/packages/launcher => ../../packages/launcher
	github.com/sharness-ai/sharness-go/packages/level/l0 => ../../packages/level/l0
	github.com/sharness-ai/sharness-go/packages/level/l1 => ../../packages/level/l1
	github.com/sharness-ai/sharness-go/packages/level/l2 => ../../packages/level/l2
	github.com/sharness-ai/sharness-go/packages/level/l3 => ../../packages/level/l3
	github.com/sharness-ai/sharness-go/packages/level/l4 => ../../packages/level/l4
	github.com/sharness-ai/sharness-go/packages/level/l5 => ../../packages/level/l5
	github.com/sharness-ai/sharness-go/packages/llm => ../../packages/llm
	github.com/sharness-ai/sharness-go/packages/llm/tools => ../../packages/llm/tools
	github.com/sharness-ai/sharness-go/packages/llm/tools/twin => ../../packages/llm/tools/twin
	github.com/sharness-ai/sharness-go/packages/net => ../../packages/net
	github.com/sharness-ai/sharness-go/packages/net/direct => ../../packages/net/direct
	github.com/sharness-ai/sharness-go/packages/net/direct/twin => ../../packages/net/direct/twin
	github.com/sharness-ai/sharness-go/packages/net/proxy => ../../packages/net/proxy
	github.com/sharness-ai/sharness-go/packages/policy => ../../packages/policy
	github.com/sharness-ai/sharness-go/packages/sandbox => ../../packages/sandbox
	github.com/sharness-ai/sharness-go/packages/standard => ../../packages/standard
	github.com/sharness-ai/sharness-go/packages/workspace => ../../packages/workspace
)
