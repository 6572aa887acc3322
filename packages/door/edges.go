package door

import (
	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// connect gives setup a client for each edge that starts at the node. No
// connection is made before the first request.
func (h host) connect(setup *Setup) error {
	setup.Edges = map[string]*Client{}
	for _, role := range h.config.Calls {
		client, err := wire.NewClient(h.config.Identity, role, h.dialer(role))
		if err != nil {
			return err
		}
		setup.Edges[policy.Door{Name: role}.Vocabulary()] = client
	}
	if h.remoteServer != nil {
		if err := h.remoteServer.provide(setup, h.config.Role); err != nil {
			return err
		}
	}
	if edge := setup.Edges[wire.SecretsDoor]; edge != nil {
		client := keys.NewClient(edge, h.config.Role, setup.Manifest)
		setup.KMS, setup.Secret = client, client.Unwrap // a published name
	}
	return nil
}
