// Package e2e is the end-to-end suite: the real binary, kernel and programs, with
// only the model's API mocked. Tests that need more than Go and a shell, or more
// than a few seconds, have the build tag slow:
//
//	go test ./tools/e2e/...
//	go test -tags slow ./tools/e2e/...
//
// Package rig has the harness, and the variables that steer it.
package e2e
