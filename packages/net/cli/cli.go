// Package netcli is the net door's part of the command line.
package netcli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	nethost "github.com/sharness-ai/sharness-go/packages/net/host"
	netrules "github.com/sharness-ai/sharness-go/packages/net/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Door is the entry for the list of doors.
var Door = frontend.Door{
	Vocabulary: netrules.Vocabulary{}, Hook: nethost.Hook{},
	Summary: "Serve or call the net door: the listed sites", Flags: flags,
	FlagInfo: map[string]frontend.FlagInfo{
		"sites": {Key: "sites", Complete: completeSites},
		"ask":   {Key: "network/ask"}, "resolve": {Key: "network/resolve"}, "record": {Key: "network/record"}, "replay": {Key: "network/replay"},
	},
	Face: remote.PlainFace{Face: policy.FaceProxy, Address: policy.ProxyAddress},
}

// completeSites offers the groups, after the last comma.
func completeSites(typed string) (groups []string) {
	for _, name := range netrules.Groups() {
		groups = append(groups, typed[:strings.LastIndexByte(typed, ',')+1]+"@"+name)
	}
	return groups
}

func flags(set *pflag.FlagSet) func(*frontend.Draft) error {
	sites := set.StringSlice("sites", nil, "`SITES` to reach: host, host:port, *.suffix, a URL, or a group such as @github")
	ask := set.Bool("ask", false, "make a connection to any other site wait for sharness-ai approve")
	pins := set.StringSlice("resolve", nil, "pin a site's host to an address: `HOST=ADDR`")
	record := set.String("record", "", "write the HTTP traffic to this `FILE`, without secrets")
	replay := set.String("replay", "", "answer HTTP from the recording in this `FILE`, with no network")
	return func(d *frontend.Draft) error {
		if *ask {
			netrules.AskKey.Set(&d.Network().Keys, true)
		}
		if *record != "" {
			netrules.RecordKey.Set(&d.Network().Keys, d.Absolute(*record))
		}
		return cmp.Or(addSites(d, *sites), addPins(d, *pins), addReplay(d, *replay))
	}
}

func addSites(d *frontend.Draft, typed []string) error {
	for _, site := range typed {
		site = strings.TrimSuffix(strings.TrimSpace(site), "/")
		if _, err := netrules.Sites(site); err != nil {
			return fmt.Errorf("--sites: %w", err)
		}
		d.Sentence.Sites = append(d.Sentence.Sites, netsite.Fold(site))
	}
	return nil
}

func addPins(d *frontend.Draft, typed []string) error {
	if len(typed) == 0 {
		return nil
	}
	pins := map[string]string{}
	for _, pin := range typed {
		host, address, ok := strings.Cut(strings.ToLower(pin), "=")
		address = strings.Trim(address, "[]")
		if earlier, twice := pins[host]; !ok || twice && earlier != address {
			return fmt.Errorf("--resolve: %q must be HOST=ADDR, with one address for each host", pin)
		}
		pins[host] = address
	}
	netrules.ResolveKey.Set(&d.Network().Keys, pins)
	return nil
}

func addReplay(d *frontend.Draft, file string) error {
	if file == "" {
		return nil
	}
	netrules.ReplayKey.Set(&d.Network().Keys, d.Absolute(file))
	_, _, err := d.Existing("--replay", file)
	return err
}
