// Package netrules is the net door's part of the policy language: sites, their groups and
// secrets, the ways out, the rows that they become, and how layers narrow those. It is pure.
package netrules

import (
	"embed"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/narrow"
)

//go:embed *.json
var data embed.FS

// Name is the vocabulary's.
const Name = "net"

// CommandsRole is the subject of the sites that the app's commands have to themselves.
const CommandsRole = "bash"

// Vocabulary is the door's [vocabulary.Vocabulary].
type Vocabulary struct{}

// Definition implements [vocabulary.Vocabulary].
func (Vocabulary) Definition() *policy.Definition { return &definition }

var _ interface {
	narrow.Narrower
	narrow.Carrier
	vocabulary.Connector
	vocabulary.Describer
	vocabulary.Decider
} = Vocabulary{}

// The door's keys, beside the lists of sites that every vocabulary can read.
var (
	// AskKey makes a connection to any other site wait for the person.
	AskKey   = policy.Field[bool]{Place: policy.InNetwork, Name: "ask"}
	ProxyKey = policy.Field[*Proxy]{Place: policy.InNetwork, Name: "proxy", Whole: 1, Check: checkProxy}
	// RecordKey is a file to write the HTTP traffic to, and ReplayKey one to answer it from.
	RecordKey = policy.Field[string]{Place: policy.InNetwork, Name: "record", Check: checkRecording}
	ReplayKey = policy.Field[string]{Place: policy.InNetwork, Name: "replay", Check: checkRecording}
	// ResolveKey pins hosts to addresses. It grants nothing by itself.
	ResolveKey = policy.Field[map[string]string]{Place: policy.InNetwork, Name: "resolve", Whole: 1, Check: checkPins}
)

var definition = policy.Definition{
	Name: Name, Data: data, CarriesSites: true, CheckSite: checkSite,
	Keys:      []policy.Key{AskKey.Key(), ProxyKey.Key(), RecordKey.Key(), ReplayKey.Key(), ResolveKey.Key()},
	OwnsValue: func(value string) bool { return value == netsite.ReplayStandIn },
}

// Conditions implements [vocabulary.Vocabulary].
func (Vocabulary) Conditions(op policy.Op) []string { return sitetable.Conditions(op) }
