package doortest

import (
	"context"
	"crypto/rand"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

// withSecrets returns d with values in place of a kms, and their stand-ins.
func withSecrets(d door.Door, values map[string]string) (door.Door, map[string]string) {
	open := d.Open
	if values == nil || open == nil {
		return d, nil
	}
	d.Open = func(setup door.Setup) (door.Service, error) {
		setup.Secret = func(_ context.Context, name string) ([]byte, error) {
			value, ok := values[name]
			if !ok {
				return nil, wire.Deny("built-in: default deny", "no row grants unwrap on %s", name)
			}
			return []byte(value), nil
		}
		return open(setup)
	}
	standIns := map[string]string{}
	for name := range values {
		standIns[name] = "standin" + rand.Text()
	}
	return d, standIns
}
