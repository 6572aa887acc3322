module github.com/sharness-ai/sharness-go/packages/chain

go 1.26.0

require (
	github.com/go-json-experiment/json v1.27.2
	github.com/sharness-ai/sharness-go/packages/level/l2 v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l3 v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l4 v0.0.0
	github.com/sharness-ai/sharness-go/packages/level/l5 v0.0.0
	github.com/sharness-ai/sharness-go/packages/policy v0.0.0
	pgregory.net/rapid v1.3.0
)

require (
	github.com/agnivade/levenshtein v1.2.2 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace (
	github.com/sharness-ai/sharness-go/packages/door => ../door
	github.com/sharness-ai/sharness-go/packages/level/l2 => ../level/l2
	github.com/sharness-ai/sharness-go/packages/level/l3 => ../level/l3
	github.com/sharness-ai/sharness-go/packages/level/l4 => ../level/l4
	github.com/sharness-ai/sharness-go/packages/level/l5 => ../level/l5
	github.com/sharness-ai/sharness-go/packages/policy => ../policy
)
