package netrules

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// compiler has every network key of a document, together.
type compiler struct {
	*vocabulary.Builder
	// door is set by any sites key, even an empty one: then the net door is
	// there to say what it refused.
	door, ask bool
	sites     siteRows
	ports     []int
	publish   []int
	pins      map[string]string
	requests  []conditioned
	wayOut    wayOut
}

func gather(b *vocabulary.Builder) (*compiler, error) {
	c := &compiler{Builder: b, pins: map[string]string{}}
	for _, source := range b.Sources {
		if err := c.add(source.At+"/network", source.Network); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *compiler) add(at string, keys *policy.Network) error {
	if keys == nil {
		return nil
	}
	c.ask = c.ask || AskKey.Get(keys.Keys)
	c.door = c.door || keys.Sites != nil || keys.Requests != nil || len(keys.Keys) > 0
	if err := cmp.Or(c.addRequests(at, keys.Requests), c.wayOut.add(at, keys.Keys)); err != nil {
		return err
	}
	c.ports, c.publish = append(c.ports, keys.ConnectTCPPorts...), append(c.publish, keys.Publish...)
	for i, text := range keys.Sites {
		if err := c.sites.add(c.Release, text, policy.Requests{}); err != nil {
			return policy.Errorf(at+"/sites/"+strconv.Itoa(i), "%v", err)
		}
	}
	pins := ResolveKey.Get(keys.Keys)
	for _, written := range slices.Sorted(maps.Keys(pins)) {
		host, address := strings.TrimSuffix(strings.ToLower(written), "."), pins[written]
		if earlier, ok := c.pins[host]; ok && earlier != address {
			return policy.Errorf(at+"/resolve", "%s is pinned to both %s and %s", host, earlier, address)
		}
		c.pins[host] = address
	}
	return nil
}

func (c *compiler) askRows() []policy.Row {
	if !c.ask {
		return nil
	}
	return []policy.Row{{Resource: netsite.AskAnywhere, Op: netsite.OpAsk}}
}

// pinRows returns the row of each of the hosts that has a pin.
func (c *compiler) pinRows(hosts ...string) (rows []policy.Row) {
	for _, host := range hosts {
		if address, ok := c.pins[host]; ok {
			rows = append(rows, policy.Row{Resource: host, Op: netsite.OpResolve, Where: &policy.Where{Address: address}})
		}
	}
	return rows
}

// Compile waits for the other doors to ask for their sites, and to take their secrets.
func (Vocabulary) Compile(b *vocabulary.Builder) error {
	c, err := gather(b)
	if err != nil {
		return err
	}
	b.Then(func() error {
		c.door = c.door || b.NeedsSites
		return c.bindSecrets()
	})
	b.Then(c.addAppSites) // after the secrets, which are bound to the commands' sites
	b.Then(c.addDoor)
	return nil
}

func (c *compiler) addAppSites() error {
	var own siteRows
	for _, text := range c.AppSites.Written {
		if err := own.add(c.Release, text, policy.Requests{}); err != nil {
			return policy.Errorf(c.AppSites.At, "%v", err)
		}
		c.door = true
	}
	own.openRegistries()
	c.AppSites.Others, c.AppSites.Rows = c.sites.rows, own.rows
	c.sites.rows = append(c.sites.rows, own.rows...)
	return nil
}

func (c *compiler) addDoor() error {
	app := &c.Manifest.App
	for _, port := range c.publish {
		app.Rows = append(app.Rows, policy.PortRow(policy.OpPublish, port))
	}
	if !c.door {
		if len(c.ports) > 0 && len(c.publish) > 0 {
			return policy.Errorf(c.PublishedAt(), `needs a network of the app's own, but connect_tcp_ports alone means the host's; add "sites": []`)
		}
		for _, port := range c.ports {
			app.Rows = append(app.Rows, policy.PortRow(policy.OpConnect, port))
		}
		return nil
	}
	c.forgoSecrets()
	name, settings := c.wayOut.target()
	door, err := c.Target(name)
	if err != nil {
		return err
	}
	for _, port := range c.ports {
		c.sites.rows = append(c.sites.rows, netsite.Site{Host: "*", Port: uint16(port), Op: netsite.OpTCP}.Row())
	}
	door.Rows = append(append(door.Rows, policy.Distinct(c.sites.rows)...), c.askRows()...)
	door.Rows = append(append(door.Rows, c.pinRows(slices.Sorted(maps.Keys(c.pins))...)...), settings...)
	c.Manifest.Doors = append(c.Manifest.Doors, door)
	if err := c.ServeRoutes(c.route); err != nil {
		return err
	}
	c.Manifest.Edges = append(c.Manifest.Edges, door.EdgeFrom(policy.RoleApp))
	return c.checkMethods()
}

// route gives a site to another door, with an edge to this one.
func (c *compiler) route(r vocabulary.Route) error {
	net := policy.DoorIn(c.Manifest.Doors, Name)
	site, err := netsite.Of(r.Site)
	if err != nil {
		return err
	}
	if r.Claim != nil {
		for _, row := range net.Rows {
			if site.Touches(row) {
				err = cmp.Or(err, r.Claim(row))
			}
		}
		net.Rows = slices.DeleteFunc(net.Rows, site.Touches)
	}
	if err != nil || r.Twin {
		return err
	}
	for _, row := range append([]policy.Row{r.Site}, c.pinRows(site.Host)...) {
		row.Subject = r.Role
		net.Rows = append(net.Rows, row)
	}
	if r.Claim != nil {
		net.Rows = policy.Distinct(net.Rows)
	}
	c.Manifest.Edges = policy.Distinct(append(c.Manifest.Edges, net.EdgeFrom(r.Role)))
	return nil
}
