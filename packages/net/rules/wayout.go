package netrules

import (
	"reflect"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// wayOut is what chooses the net door's target.
type wayOut struct {
	proxy *Proxy
	// recording is a record or replay row, or zero.
	recording policy.Row
}

func (w *wayOut) add(at string, keys policy.Keys) error {
	if proxy := ProxyKey.Get(keys); proxy != nil {
		if w.proxy != nil && !reflect.DeepEqual(w.proxy, proxy) {
			return policy.Errorf(at+"/proxy", "a session has one proxy, and another is named already")
		}
		w.proxy = proxy
	}
	for _, row := range []policy.Row{{Resource: RecordKey.Get(keys), Op: netsite.OpRecord}, {Resource: ReplayKey.Get(keys), Op: netsite.OpReplay}} {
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

// forgoSecrets lets a replay run without the secrets of the session that it
// recorded. The app's variables hold a fixed stand-in, which nothing swaps.
func (c *compiler) forgoSecrets() {
	if c.wayOut.recording.Op != netsite.OpReplay {
		return
	}
	c.sites.rows = slices.DeleteFunc(c.sites.rows, func(r policy.Row) bool {
		if r.Where == nil || r.Where.Secret == "" {
			return false
		}
		c.Manifest.App.Env = append(c.Manifest.App.Env, r.Where.Secret+"="+netsite.ReplayStandIn)
		c.Secrets = slices.DeleteFunc(c.Secrets, func(w vocabulary.Secret) bool { return w.Name == r.Where.Secret })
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
	case w.recording.Op == netsite.OpReplay:
		return "sharness.net.direct.twin", rows
	case w.proxy == nil:
		return "sharness.net.direct", rows
	}
	proxy := policy.Row{Resource: w.proxy.URL, Op: netsite.OpProxy}
	if w.proxy.Secret != "" {
		proxy.Where = &policy.Where{Secret: w.proxy.Secret}
	}
	rows = append(rows, proxy)
	for _, entry := range w.proxy.Except {
		rows = append(rows, policy.Row{Resource: entry, Op: netsite.OpNoProxy})
	}
	return "sharness.net.proxy", rows
}
