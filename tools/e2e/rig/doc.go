// Package rig runs the real sharness-ai as an ordinary user would.
//
// A test package calls [Main] from TestMain. Each test makes a [World]: a home,
// a workspace beneath it, a clean environment and a user that is not root. It
// then runs shell scripts inside the sandbox with [World.Contain] and [World.Run],
// and the same scripts outside it, as the control, with [World.Sh]. Servers are
// on loopback, and the suite has a network namespace with nothing else in it.
//
//	SHARNESS_TEST_BINARY  a sharness-ai to test, in place of building the checkout
//	SHARNESS_TEST_MODE    "bare" runs every command where user namespaces are denied
//	CI                    "true" turns a skip for a missing program into a failure
//
// The rig changes nothing on the machine: what it denies, it denies inside a
// namespace of its own. It needs Linux.
package rig
