package netrules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Bound implements [vocabulary.Vocabulary].
func (Vocabulary) Bound(b *vocabulary.Builder) error {
	c, err := gather(b)
	if err != nil {
		return err
	}
	for _, source := range b.Sources {
		n := cmp.Or(source.Network, new(policy.Network))
		if n.ListsSites() {
			b.Layer.AddBounds(Name)
		}
		if ResolveKey.Get(n.Keys) != nil || ProxyKey.Get(n.Keys) != nil {
			b.Layer.AddBounds(policy.NounRoutes)
		}
	}
	b.Then(func() error {
		c.door = c.door || b.NeedsSites
		if err := cmp.Or(b.ServeRoutes(c.allowRoute), c.allowSecrets()); err != nil {
			return err
		}
		c.allowSites()
		return nil
	})
	return nil
}

func (c *compiler) allowRoute(r vocabulary.Route) error {
	if !r.Twin {
		r.Site.Subject = r.Role
		c.Layer.AddRows(Name, r.Site)
	}
	return nil
}

// allowSecrets allows NAME on any site, and NAME@SITE on that one.
func (c *compiler) allowSecrets() error {
	anywhere := map[string]bool{}
	for _, w := range c.Secrets {
		anywhere[w.Name] = anywhere[w.Name] || w.Site == ""
		c.SecretRows = append(c.SecretRows, policy.SecretRow("", policy.OpAny, w.Name))
		if k, err := knownAs(c.Release, w.Name); err != nil {
			return err
		} else if w.Site == "" {
			c.sites.openFor(k.Sites)
		}
	}
	if proxy := c.wayOut.proxy; proxy != nil && proxy.Secret != "" {
		c.SecretRows = append(c.SecretRows, policy.SecretRow("", policy.OpUnwrap, proxy.Secret))
	}
	c.Secrets = slices.DeleteFunc(c.Secrets, func(w vocabulary.Secret) bool { return anywhere[w.Name] })
	return c.bindSecrets()
}

func (c *compiler) allowSites() {
	app := &c.Manifest.App
	for _, port := range c.publish {
		app.Rows = append(app.Rows, policy.PortRow(policy.OpPublish, port))
	}
	c.Layer.AddRows(Name, c.sites.rows...)
	c.Layer.AddRows(Name, c.askRows()...)
	for _, port := range c.ports {
		c.Layer.AddRows(Name, netsite.Site{Host: "*", Port: uint16(port), Op: netsite.OpTCP}.Row())
		if !c.door { // the host's network, its loopback included
			app.Rows = append(app.Rows, policy.PortRow(policy.OpConnect, port))
			c.Layer.AddRows(Name, netsite.Site{Host: "localhost", Port: uint16(port), Op: netsite.OpTCP}.Row())
		}
	}
	c.Layer.AddRows(Name, c.pinRows(slices.Sorted(maps.Keys(c.pins))...)...)
	_, settings := c.wayOut.target()
	c.Layer.AddRows(Name, settings...)
}
