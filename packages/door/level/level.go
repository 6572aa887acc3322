// Package level makes a node of a level's compiler. POST /v0/compile takes a
// document of that level, and answers with the level, hash and document below it.
package level

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Compiler is one level.
type Compiler[From, To policy.Body] struct {
	Level int
	// Files holds ACCEPTS.json, EMITS.json and vectors/cases.json.
	Files fs.FS
	Doors policy.Vocabularies
	// Compile is given the doors, the document's content and its hash.
	Compile func(policy.Vocabularies, From, policy.Hash) (To, error)
	// Flags are the level's own, for serve.
	Flags []door.Flag
}

// Main is the level's whole program. It does not return.
func (c Compiler[From, To]) Main() {
	d, err := c.Door()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	d.Main()
}

// Door returns the node.
func (c Compiler[From, To]) Door() (door.Door, error) {
	name := fmt.Sprintf("sharness.level.l%d", c.Level)
	accepts, acceptsErr := fs.ReadFile(c.Files, "ACCEPTS.json")
	emits, emitsErr := fs.ReadFile(c.Files, "EMITS.json")
	vectors, vectorsErr := suite(name, c.Files)
	return door.Door{
		Name: name, Mode: policy.Live, Accepts: accepts, Emits: emits, Vectors: vectors, Flags: c.Flags, Unbound: true,
		Open: Open(map[policy.Op]door.Handler{"compile": c.compile}),
	}, errors.Join(acceptsErr, emitsErr, vectorsErr)
}

// Open returns the Open of a level that has these routes.
func Open(routes map[policy.Op]door.Handler) func(door.Setup) (door.Service, error) {
	return func(setup door.Setup) (door.Service, error) {
		if len(setup.Policy.Rows) > 0 {
			return door.Service{}, errors.New("a level holds no rows")
		}
		return door.Service{Routes: routes}, nil
	}
}

func (c Compiler[From, To]) compile(_ context.Context, r *door.Request) (door.Reply, error) {
	doc, err := policy.Parse("", r.JSON, c.Doors...)
	if err != nil {
		return refuse(err)
	}
	from, ok := doc.Body().(From)
	if !ok {
		return refuse(fmt.Errorf("it is of level %d, not %d", doc.Level(), c.Level))
	}
	r.Resource = string(doc.Hash())
	to, err := c.Compile(c.Doors, from, doc.Hash())
	if err == nil {
		doc, err = policy.New(to, c.Doors...)
	}
	if err != nil {
		return refuse(err)
	}
	return door.JSON(http.StatusOK, doc.Link())
}

func refuse(cause error) (door.Reply, error) { return Refuse("the document does not compile", cause) }

// Refuse answers with 400. It keeps the cause, which may quote the document, out of the log.
func Refuse(reason string, cause error) (door.Reply, error) {
	return door.Reply{}, wire.Verdict{Status: http.StatusBadRequest, Reason: reason, Detail: cause.Error()}
}
