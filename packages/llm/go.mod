module github.com/sharness-ai/sharness-go/packages/llm

go 1.26.0

require (
	github.com/go-json-experiment/json v1.27.2
	github.com/sharness-ai/sharness-go/packages/door v0.0.0
	github.com/sharness-ai/sharness-go/packages/policy v0.0.0
	github.com/spf13/pflag v1.1.0
	golang.org/x/sync v0.25.0
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/google/jsonschema-go v0.4.4 // indirect
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/spf13/cobra v1.10.2 // indirect
	github.com/spiffe/go-spiffe/v2 v2.9.0 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/sys v0.51.0 // indirect
	golang.org/x/term v0.49.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace (
	github.com/sharness-ai/sharness-go/packages/door => ../door
	github.com/sharness-ai/sharness-go/packages/policy => ../policy
)
