//go:build linux && !amd64

package broker

import "github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"

func (*Broker) legacyCalls() map[int]notify.Handler { return nil }
