package l3

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// network is every network key of a document, together.
type network struct {
	// door is set by any sites key, even an empty one: then the net door is
	// there to say what it refused.
	door, ask bool
	sites     siteRows
	ports     []int
	publish   []int
	pins      map[string]string
	requests  []conditioned
	wayOut    wayOut
	// publishAt is where a published port was named.
	publishAt string
}

func (n *network) add(stock policy.Stock, at string, keys *policy.Network) error {
	if keys == nil {
		return nil
	}
	n.ask = n.ask || keys.Ask
	n.door = n.door || n.ask || keys.Sites != nil || keys.Resolve != nil || keys.Requests != nil || keys.Proxy != nil || keys.Record+keys.Replay != ""
	if err := cmp.Or(n.addRequests(stock, at, keys.Requests), n.wayOut.add(at, keys)); err != nil {
		return err
	}
	n.ports = append(n.ports, keys.ConnectTCPPorts...)
	if len(keys.Publish) > 0 {
		n.publish, n.publishAt = append(n.publish, keys.Publish...), at+"/publish"
	}
	for i, text := range keys.Sites {
		if err := n.sites.add(stock, text, policy.Requests{}); err != nil {
			return policy.Errorf(at+"/sites/"+strconv.Itoa(i), "%v", err)
		}
	}
	for _, written := range slices.Sorted(maps.Keys(keys.Resolve)) {
		host, address := strings.TrimSuffix(strings.ToLower(written), "."), keys.Resolve[written]
		if earlier, ok := n.pins[host]; ok && earlier != address {
			return policy.Errorf(at+"/resolve", "%s is pinned to both %s and %s", host, earlier, address)
		}
		if n.pins == nil {
			n.pins = map[string]string{}
		}
		n.pins[host] = address
	}
	return nil
}

func (n *network) askRows() []policy.Row {
	if !n.ask {
		return nil
	}
	return []policy.Row{{Resource: policy.AskAnywhere, Op: policy.OpAsk}}
}

func (c *compiler) addNetwork() error {
	n, app := &c.network, &c.manifest.App
	for _, port := range n.publish {
		app.Rows = append(app.Rows, policy.PortRow(policy.OpPublish, port))
	}
	if !n.door {
		if len(n.ports) > 0 && len(n.publish) > 0 {
			return policy.Errorf(n.publishAt, `needs a network of the app's own, but connect_tcp_ports alone means the host's; add "sites": []`)
		}
		for _, port := range n.ports {
			app.Rows = append(app.Rows, policy.PortRow(policy.OpConnect, port))
		}
		return nil
	}
	c.forgoSecrets()
	name, settings := n.wayOut.target()
	door, err := c.door(name)
	if err != nil {
		return err
	}
	for _, port := range n.ports {
		n.sites.rows = append(n.sites.rows, policy.Site{Host: "*", Port: uint16(port), Op: policy.OpTCP}.Row())
	}
	door.Rows = append(append(door.Rows, distinct(n.sites.rows)...), n.askRows()...)
	for _, host := range slices.Sorted(maps.Keys(n.pins)) {
		door.Rows = append(door.Rows, policy.Row{Resource: host, Op: policy.OpResolve, Where: &policy.Where{Address: n.pins[host]}})
	}
	door.Rows = append(door.Rows, settings...)
	if err := c.routeModel(&door); err != nil {
		return err
	}
	c.routeDatabase(&door)
	c.addDoor(door)
	return n.checkMethods()
}
