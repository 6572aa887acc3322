// Package fsdoor is the door sharness.fs: files under rows.
//
// It holds the routes and the rules. A [Target] holds the storage, and becomes a
// node through [Door]. Whatever the rows say, the door refuses a path that leaves
// the root or crosses a link, and content that holds a key or a token.
package fsdoor

import (
	_ "embed"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	fshost "github.com/sharness-ai/sharness-go/packages/fs/host"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
	//go:embed vectors/fs.json
	vectors []byte
)

const (
	opList   policy.Op = "list"
	opAppend policy.Op = "append"
	opDelete policy.Op = "delete"
	opMkdir  policy.Op = "mkdir"
)

// Main is the program sharness-ai-fs, which calls a door or starts a target's program.
func Main() {
	door.Door{Name: "sharness.fs", Accepts: accepts, Emits: emits, Vectors: vectors}.Main()
}

// Door returns the node for one target. emits is the text of its EMITS.json, and
// open is given the node's root, which may be empty.
func Door(name string, mode policy.Mode, emits []byte, open func(root string) (Target, error)) door.Door {
	return DoorWith(name, mode, emits, nil, func(setup door.Setup) (Target, error) { return open(setup.Root) })
}

// DoorWith is [Door] for a target that needs edges, or rows of its own: those
// whose op is among settings.
func DoorWith(name string, mode policy.Mode, emits []byte, settings []policy.Op, open func(door.Setup) (Target, error)) door.Door {
	return door.Door{
		Name: name, Mode: mode, Accepts: accepts, Emits: emits, Vectors: vectors, Settings: settings,
		CheckExtra: startup.CheckExtra[fshost.Config],
		Open: func(setup door.Setup) (door.Service, error) {
			setup.Policy.Rows = slices.Concat(hide(setup.Root, setup.Private), setup.Policy.Rows)
			rules := slices.DeleteFunc(slices.Clone(setup.Policy.Rows), func(r policy.Row) bool { return slices.Contains(settings, r.Op) })
			set, err := compileRows(rules, setup.Ask)
			if err != nil {
				return door.Service{}, err
			}
			target, err := open(setup)
			if err != nil {
				return door.Service{}, err
			}
			s := &service{rows: set, target: target, locks: new(locks)}
			served := s.routes()
			if faced, ok := target.(FaceProvider); ok {
				served.Faces = faced.Faces(Plain{s, served.Routes, setup.Audit})
			}
			return served, nil
		},
	}
}

type service struct {
	rows   *rows.Set
	target Target
	locks  *locks
}

func (s *service) routes() door.Service {
	routes := map[policy.Op]door.Handler{
		opList: s.list, policy.OpRead: s.read, policy.OpWrite: s.store, opAppend: s.store, opDelete: s.delete, opMkdir: s.mkdir,
	}
	for op, handler := range routes {
		routes[op] = withVerdicts(handler)
	}
	return door.Service{Routes: routes}
}
