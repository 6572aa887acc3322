// Package sandbox runs a command under one process's entry of a level-1
// document. It applies that entry and adds nothing, and it knows no door.
//
// A launch has three steps, so that the caller can refuse, or prepare, between them:
//
//	plan, err := sandbox.Bind(confinement, host) // reads the host, changes nothing
//	box, err := plan.Build(command)              // namespaces, root, listeners
//	err = box.Start(sessionFiles)                // the command runs
//	exit, err := box.Wait()
//
// Binding can only narrow. A row that the host cannot hold is never dropped
// silently: [Plan.Unheld] names it, and [Plan.Hold] says what holds each row.
//
// To learn the mode before binding, call [StartInit] and pass its result as [Command.Init].
// Where it fails with [ErrNoNamespaces], bind with [Host.Bare].
//
// The sandbox is built by this same binary, executed again. So every program
// that uses the package, tests included, calls [Enter] first thing in main.
//
// The package compiles on every system. Only Linux has a [Backend], so elsewhere
// [Bind] fails with [ErrUnsupported].
package sandbox
