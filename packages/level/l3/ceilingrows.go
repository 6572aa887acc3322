package l3

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

func (c *ceiling) finish() (policy.Layer, error) {
	l, app := &c.layer, &c.manifest.App
	for _, g := range c.guards {
		app.Rows = append(app.Rows, policy.Row{Resource: g.Path, Op: policy.OpReadOnly})
		l.Needs = append(l.Needs, policy.Row{Resource: g.Path, Op: policy.OpWrite})
		c.addRows("fs", policy.Row{Resource: g.Path, Op: policy.OpAny, Where: g.Where()})
	}
	if c.target != "" {
		door, err := c.door("sharness.fs." + c.target)
		if err != nil {
			return *l, policy.Errorf(c.targetAt, "%v", err)
		}
		l.Doors = append(l.Doors, door)
	}
	if err := cmp.Or(c.finishModel(), c.finishBucket(), c.finishDatabase(), c.finishSecrets()); err != nil {
		return *l, err
	}
	c.finishNetwork()
	c.addRows(policy.RoleBash, c.commands.rows()...)
	if w := &c.commands; w.output > 0 {
		c.addRows(policy.RoleBash, policy.Row{Resource: "/", Op: policy.OpRun, Where: &policy.Where{MaxBytes: &w.output}})
	}
	if l.Bound(policy.NounEnv) {
		app.Env = slices.Concat(baseEnv, app.Env)
	}
	app.Rows, app.Env = distinct(app.Rows), distinct(app.Env)
	l.App, l.CommandSeconds = *app, c.commands.seconds
	slices.Sort(l.Bounds)
	l.Bounds = slices.Compact(l.Bounds)
	return *l, nil
}

// finishModel lets the llm door have the site and the key of each upstream that is listed.
func (c *ceiling) finishModel() error {
	conventions, err := conventionsIn(c.stock)
	if err != nil {
		return err
	}
	c.addRows("llm", c.model.rows...)
	for _, u := range c.model.upstreams {
		known := conventions[u.API]
		u.URL, u.Secret = cmp.Or(u.URL, known.URL), cmp.Or(u.Secret, known.Keys[0])
		site, err := policy.ParseBaseURL(u.URL)
		if err != nil {
			return policy.Errorf(c.model.at, "%v", err)
		}
		row := site.Row()
		row.Subject = "llm/tools"
		c.addRows("net", row)
		c.addRows("llm", policy.Row{Resource: u.URL, Op: policy.Op(u.API), Where: &policy.Where{Secret: u.Secret}})
		c.addRows(policy.RoleKMS, policy.SecretRow(row.Subject, policy.OpUnwrap, u.Secret))
	}
	return nil
}

// finishSecrets allows NAME on any site, and NAME@SITE on that one.
func (c *ceiling) finishSecrets() error {
	anywhere := map[string]bool{}
	for _, w := range c.secrets {
		anywhere[w.name] = anywhere[w.name] || w.site == ""
		c.addRows(policy.RoleKMS, policy.SecretRow("", policy.OpAny, w.name))
		if k, err := knownAs(c.stock, w.name); err != nil {
			return err
		} else if w.site == "" {
			c.network.sites.openFor(k.Sites)
		}
	}
	if proxy := c.network.wayOut.proxy; proxy != nil && proxy.Secret != "" {
		c.addRows(policy.RoleKMS, policy.SecretRow("", policy.OpUnwrap, proxy.Secret))
	}
	c.secrets = slices.DeleteFunc(c.secrets, func(w wanted) bool { return anywhere[w.name] })
	return c.bindSecrets()
}

func (c *ceiling) finishNetwork() {
	n, app := &c.network, &c.manifest.App
	for _, port := range n.publish {
		app.Rows = append(app.Rows, policy.PortRow(policy.OpPublish, port))
	}
	c.addRows("net", n.sites.rows...)
	c.addRows("net", n.askRows()...)
	for _, port := range n.ports {
		c.addRows("net", policy.Site{Host: "*", Port: uint16(port), Op: policy.OpTCP}.Row())
		if !n.door { // the host's network, its loopback included
			app.Rows = append(app.Rows, policy.PortRow(policy.OpConnect, port))
			c.addRows("net", policy.Site{Host: "localhost", Port: uint16(port), Op: policy.OpTCP}.Row())
		}
	}
	for _, host := range slices.Sorted(maps.Keys(n.pins)) {
		c.addRows("net", policy.Row{Resource: host, Op: policy.OpResolve, Where: &policy.Where{Address: n.pins[host]}})
	}
	_, settings := n.wayOut.target()
	c.addRows("net", settings...)
}
