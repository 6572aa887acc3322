module github.com/sharness-ai/sharness-go/packages/workspace

go 1.26.0

require (
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/go-json-experiment/json v1.27.2
	github.com/sharness-ai/sharness-go/packages/policy v0.0.0
	github.com/sharness-ai/sharness-go/packages/sandbox v0.0.0
	golang.org/x/sys v0.51.0
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/landlock-lsm/go-landlock v0.11.2 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/sync v0.25.0
	golang.org/x/text v0.44.0 // indirect
	kernel.org/pub/linux/libs/security/libcap/psx v1.2.78 // indirect
)

replace (
	github.com/sharness-ai/sharness-go/packages/policy => ../policy
	github.com/sharness-ai/sharness-go/packages/sandbox => ../sandbox
)
