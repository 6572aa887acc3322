// Package llm is sharness.llm: the only client of a model's API.
//
// It speaks Anthropic's Messages, and OpenAI's Responses and Chat Completions. A
// request is held to the rows and the app's sites, has its secrets swapped for
// stand-ins, and goes to a [Target]. The reply comes back event by event, with the
// secrets restored; only what a row must judge is held back. A target's module calls [New].
package llm

import (
	"context"
	"crypto/rand"
	_ "embed"
	"io"
	"net/http"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	llmhost "github.com/sharness-ai/sharness-go/packages/llm/host"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/redact"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/rules"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var (
	//go:embed ACCEPTS.json
	accepts []byte
	//go:embed EMITS.json
	emits []byte
	//go:embed vectors/llm.json
	vectors []byte
)

// Main is the program sharness-ai-llm, which calls a door or starts a target's program.
func Main() {
	door.Door{Name: "sharness.llm", Accepts: accepts, Emits: emits, Vectors: vectors}.Main()
}

// Target is where the door sends. It decides nothing.
type Target interface {
	// Send is called concurrently. It, and the reply's body, must end when ctx does.
	// An error that is a [door.Verdict] means that nothing was spent.
	Send(ctx context.Context, r Request) (Reply, error)
}

// Request is a request that the rows allow. It has none of the app's credentials.
type Request struct {
	API    llmrules.API
	Method string
	// Path starts with "/v1/", and Query is as it was sent.
	Path, Query string
	Header      http.Header
	// Body has Length bytes. It takes up the door's memory until it has been read.
	Body   io.Reader
	Length int64
}

// Reply is an upstream's answer, whatever its status. The door closes the body.
type Reply struct {
	Status int
	Header http.Header
	Body   io.ReadCloser
}

// New returns a target's node, given its name, mode and EMITS.json. open takes the
// target's own rows out of the setup, and the door refuses any other that it cannot hold.
func New(name string, mode policy.Mode, emits []byte, open func(*door.Setup) (Target, error)) door.Door {
	return door.Door{
		Name: name, Mode: mode, Accepts: accepts, Emits: emits, Vectors: vectors,
		Settings:   []policy.Op{llmrules.OpProviderTools}, // manifests pin the contract, which lacks it
		CheckExtra: startup.CheckExtra[llmhost.Config],
		Open: func(setup door.Setup) (door.Service, error) {
			target, err := open(&setup)
			if err != nil {
				return door.Service{}, err
			}
			debug.SetMemoryLimit(softMemory)
			model := startup.ReadExtra[llmhost.Config](setup.Extra).Model
			set, err := rules.Compile(setup.Policy.Rows, model.Sites, setup.Ask)
			g := newGate(set, target, model.Key, setup.Audit)
			return door.Service{
				Routes: map[policy.Op]door.Handler{"call": g.call},
				Faces:  map[policy.Face]door.Face{policy.FaceAPI: g.serveAPI},
			}, err
		},
	}
}

// softMemory is where the collector stops letting the heap double, as it would after large bodies.
const softMemory = 128 << 20

// gate is an open door.
type gate struct {
	rules    *rules.Set
	target   Target
	standIns *redact.Table
	audit    func(audit.Entry)
	room     bodyBudget
	// parsing lets one body at a time have a tree, which can be many times its size.
	parsing     sync.Mutex
	toldOffline sync.Once
}

// newGate takes the key of the stand-ins. With none, they last as long as the process.
func newGate(set *rules.Set, target Target, key []byte, record func(audit.Entry)) *gate {
	if len(key) == 0 {
		key = []byte(rand.Text())
	}
	return &gate{rules: set, target: target, standIns: redact.NewTable(key), audit: record, room: bodyBudget{held: semaphore.NewWeighted(maxHeld)}}
}
