// Package door turns a contract and a few handlers into a node.
//
// A target's module describes itself with a [Door] and calls [Door.Main]. The kit
// does the rest, the same way for every node: the start-up protocol, the commands
// serve, hello and call, mutual TLS and the edge check, the contract, limits on
// size and pace, the routes that every node has, and one audit line per request.
//
//	func Main() {
//		door.Door{
//			Name: "sharness.echo.plain", Mode: policy.Live, Accepts: accepts, Emits: emits,
//			Open: func(door.Setup) (door.Service, error) {
//				return door.Service{Routes: map[policy.Op]door.Handler{"echo": echo}}, nil
//			},
//		}.Main()
//	}
//
// The other parts of the kit are packages of their own:
//
//	contract     ACCEPTS.json
//	rows         the predicate language
//	secrets      the secret detector
//	wire         hello, verdicts and the client
//	identity     a session's certificates
//	startup      the launcher's protocol
//	hook         a door's work in the launcher
//	audit        the hash-chained log
//	approval     questions for the person
//	conformance  vectors, run against any node
//	doortest     a node started inside a test
//	level        a compiler as a node
//	keys         the client of the kms
//	remote       a call between machines
//	text         untrusted text for a log or a terminal
//
// Nothing here does work at package initialisation.
package door
