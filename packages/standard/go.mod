module github.com/sharness-ai/sharness-go/packages/standard

go 1.26.0
