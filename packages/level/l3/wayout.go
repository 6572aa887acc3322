package l3

import (
	"reflect"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// wayOut is what chooses the net door's target.
type wayOut struct {
	proxy *policy.Proxy
	// recording is a record or replay row, or zero.
	recording policy.Row
}

func (w *wayOut) add(at string, keys *policy.Network) error {
	if keys.Proxy != nil {
		if w.proxy != nil && !reflect.DeepEqual(w.proxy, keys.Proxy) {
			return policy.Errorf(at+"/proxy", "a session has one proxy, and another is named already")
		}
		w.proxy = keys.Proxy
	}
	for _, row := range []policy.Row{{Resource: keys.Record, Op: policy.OpRecord}, {Resource: keys.Replay, Op: policy.OpReplay}} {
		if row.Resource == "" {
			continue
		}
		if w.recording.Op != "" && w.recording != row {
			return policy.Errorf(at+"/"+string(row.Op), "a session records or replays one file, and %q is named already", w.recording)
		}
		w.recording = row
	}
	return nil
}

const replayStandIn = policy.ReplayStandIn

// forgoSecrets lets a replay run without the secrets of the session that it
// recorded. The app's variables hold a fixed stand-in, which nothing swaps.
func (c *compiler) forgoSecrets() {
	if c.network.wayOut.recording.Op != policy.OpReplay {
		return
	}
	c.network.sites.rows = slices.DeleteFunc(c.network.sites.rows, func(r policy.Row) bool {
		if r.Where == nil || r.Where.Secret == "" {
			return false
		}
		c.manifest.App.Env = append(c.manifest.App.Env, r.Where.Secret+"="+replayStandIn)
		c.secrets = slices.DeleteFunc(c.secrets, func(w wanted) bool { return w.name == r.Where.Secret })
		return true
	})
}

// target returns the target's name and the rows that set it up. A replay reaches
// no network, so it has no use for a proxy.
func (w *wayOut) target() (name string, rows []policy.Row) {
	if w.recording.Op != "" {
		rows = append(rows, w.recording)
	}
	switch {
	case w.recording.Op == policy.OpReplay:
		return "sharness.net.direct.twin", rows
	case w.proxy == nil:
		return "sharness.net.direct", rows
	}
	proxy := policy.Row{Resource: w.proxy.URL, Op: policy.OpProxy}
	if w.proxy.Secret != "" {
		proxy.Where = &policy.Where{Secret: w.proxy.Secret}
	}
	rows = append(rows, proxy)
	for _, entry := range w.proxy.Except {
		rows = append(rows, policy.Row{Resource: entry, Op: policy.OpNoProxy})
	}
	return "sharness.net.proxy", rows
}
