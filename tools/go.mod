module github.com/sharness-ai/sharness-go/tools

go 1.26.0

require (
	github.com/sharness-ai/sharness-go/packages/policy v0.0.0
	golang.org/x/mod v0.43.0
)

require (
	github.com/aws/aws-sdk-go-v2 v1.51.1 // indirect
	github.com/aws/smithy-go v1.31.2 // indirect
	github.com/segmentio/asm v1.1.3 // indirect
	github.com/segmentio/encoding v0.5.4 // indirect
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
	github.com/spiffe/go-spiffe/v2 v2.9.0 // indirect
	github.com/yosida95/uritemplate/v3 v3.0.2 // indirect
	golang.org/x/oauth2 v0.35.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/time v0.15.0 // indirect
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/go-json-experiment/json v1.27.2
	github.com/google/jsonschema-go v0.4.4
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/modelcontextprotocol/go-sdk v1.8.0
	github.com/sharness-ai/sharness-go/packages/chain v0.0.0
	github.com/sharness-ai/sharness-go/packages/door v0.0.0
	github.com/sharness-ai/sharness-go/packages/fs/s3 v0.0.0
	github.com/sharness-ai/sharness-go/packages/standard v0.0.0
	github.com/spf13/cobra v1.10.2 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/sys v0.51.0
	golang.org/x/term v0.49.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace (
	github.com/sharness-ai/sharness-go/packages/bash => ../packages/bash
	github.com/sharness-ai/sharness-go/packages/chain => ../packages/chain
	github.com/sharness-ai/sharness-go/packages/db => ../packages/db
	github.com/sharness-ai/sharness-go/packages/door => ../packages/door
	github.com/sharness-ai/sharness-go/packages/fs => ../packages/fs
	github.com/sharness-ai/sharness-go/packages/fs/s3 => ../packages/fs/s3
	github.com/sharness-ai/sharness-go/packages/fs/s3/twin => ../packages/fs/s3/twin
	github.com/sharness-ai/sharness-go/packages/kms => ../packages/kms
	github.com/sharness-ai/sharness-go/packages/level/l2 => ../packages/level/l2
	github.com/sharness-ai/sharness-go/packages/level/l3 => ../packages/level/l3
	github.com/sharness-ai/sharness-go/packages/level/l4 => ../packages/level/l4
	github.com/sharness-ai/sharness-go/packages/level/l5 => ../packages/level/l5
	github.com/sharness-ai/sharness-go/packages/llm => ../packages/llm
	github.com/sharness-ai/sharness-go/packages/net => ../packages/net
	github.com/sharness-ai/sharness-go/packages/net/direct => ../packages/net/direct
	github.com/sharness-ai/sharness-go/packages/policy => ../packages/policy
	github.com/sharness-ai/sharness-go/packages/standard => ../packages/standard
)
