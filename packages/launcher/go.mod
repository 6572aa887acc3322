module github.com/sharness-ai/sharness-go/packages/launcher

go 1.26.0

require (
	github.com/sharness-ai/sharness-go/packages/door v0.0.0
	github.com/sharness-ai/sharness-go/packages/policy v0.0.0
	github.com/sharness-ai/sharness-go/packages/sandbox v0.0.0
	golang.org/x/sys v0.51.0
)

require (
	github.com/google/jsonschema-go v0.4.4 // indirect
	github.com/sharness-ai/sharness-go/packages/bash v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/db v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/fs v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/kms v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/level/l2 v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/level/l3 v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/level/l4 v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/level/l5 v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/llm v0.0.0 // indirect
	github.com/sharness-ai/sharness-go/packages/net v0.0.0 // indirect
	github.com/spf13/pflag v1.1.0 // indirect
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/bmatcuk/doublestar/v4 v4.10.7 // indirect
	github.com/go-json-experiment/json v1.27.2 // indirect
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/landlock-lsm/go-landlock v0.11.2 // indirect
	github.com/sharness-ai/sharness-go/packages/chain v0.0.0
	github.com/sharness-ai/sharness-go/packages/standard v0.0.0
	github.com/sharness-ai/sharness-go/packages/workspace v0.0.0
	github.com/spf13/cobra v1.10.2 // indirect
	github.com/spiffe/go-spiffe/v2 v2.9.0 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/term v0.49.0 // indirect
	golang.org/x/text v0.44.0 // indirect
	kernel.org/pub/linux/libs/security/libcap/psx v1.2.78 // indirect
)

replace (
	github.com/sharness-ai/sharness-go/packages/bash => ../bash
	github.com/sharness-ai/sharness-go/packages/chain => ../chain
	github.com/sharness-ai/sharness-go/packages/db => ../db
	github.com/sharness-ai/sharness-go/packages/door => ../door
	github.com/sharness-ai/sharness-go/packages/fs => ../fs
	github.com/sharness-ai/sharness-go/packages/kms => ../kms
	github.com/sharness-ai/sharness-go/packages/level/l2 => ../level/l2
	github.com/sharness-ai/sharness-go/packages/level/l3 => ../level/l3
	github.com/sharness-ai/sharness-go/packages/level/l4 => ../level/l4
	github.com/sharness-ai/sharness-go/packages/level/l5 => ../level/l5
	github.com/sharness-ai/sharness-go/packages/llm => ../llm
	github.com/sharness-ai/sharness-go/packages/net => ../net
	github.com/sharness-ai/sharness-go/packages/policy => ../policy
	github.com/sharness-ai/sharness-go/packages/sandbox => ../sandbox
	github.com/sharness-ai/sharness-go/packages/standard => ../standard
	github.com/sharness-ai/sharness-go/packages/workspace => ../workspace
)
