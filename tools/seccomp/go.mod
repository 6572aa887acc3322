module github.com/sharness-ai/sharness-go/tools/seccomp

go 1.26.0

require (
	github.com/seccomp/libseccomp-golang v0.12.0
	golang.org/x/sys v0.51.0
)
