package sandbox

import (
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// watchCalls adds the filter and the listener that observing and asking need. Neither
// grants anything: what a door is handed, its rows decide.
func watchCalls(s *spec.Spec, observing bool) {
	listeners := s.Network.Listeners
	asks := slices.ContainsFunc(listeners, func(l policy.Listener) bool { return l.Address == policy.AnyPort })
	// Even where none can be approved, the door says why a connection to another port fails.
	if i := slices.IndexFunc(listeners, func(l policy.Listener) bool { return l.Face == policy.FaceDNS }); i >= 0 && !asks {
		l := listeners[i]
		l.Face, l.Network, l.Address = policy.FaceSites, "tcp", policy.AnyPort
		s.Network.Listeners = append(slices.Clip(listeners), l)
	}
	// These come last, so that what another filter refuses stays refused.
	if observing {
		s.Filters = append(slices.Clip(s.Filters), spec.FilterObserve)
	} else if asks && s.Bare == nil {
		s.Filters = append(slices.Clip(s.Filters), spec.FilterConnects)
	}
}

// Alert gets the person's attention without touching the screen, if the command has
// taken over its terminal. Otherwise it does nothing, and reports false.
func (b *Sandbox) Alert(text string) bool { return b.relay != nil && b.relay.Alert(text) }

// EndAlert takes down what [Sandbox.Alert] put up.
func (b *Sandbox) EndAlert() {
	if b.relay != nil {
		b.relay.EndAlert()
	}
}

// Interject calls speak, which writes to the caller's terminal, when nothing that the command
// has written can conceal that. Once the command has ended, this is not needed.
func (b *Sandbox) Interject(speak func()) {
	if b.relay == nil {
		speak()
		return
	}
	b.relay.Interject(speak)
}
