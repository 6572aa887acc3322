package l2

import (
	"slices"
	"strconv"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// confineCommands gives each profile of commands a sandbox like an app's,
// with no identity and no way to any door but the plain faces for sites.
func confineCommands(doors policy.Vocabularies, m *policy.Manifest, app *policy.Confinement) (all []policy.Confinement, _ error) {
	for i, p := range m.Commands {
		at, c := "/commands/"+strconv.Itoa(i), confineApp(p.Sandbox)
		c.Role, c.Watch, app.Watch = doors.CommandRole(p.Profile), nil, appendNew(app.Watch, c.Watch)
		if p.SitesOf != "" {
			if err := connectCommand(doors, &c, m, p.SitesOf, at); err != nil {
				return nil, err
			}
		}
		if err := finishNetwork(doors, &c); err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}

func connectCommand(doors policy.Vocabularies, c *policy.Confinement, m *policy.Manifest, subject, at string) error {
	name := doors.SitesDoor()
	found := policy.DoorIn(m.Doors, name)
	if found == nil {
		return policy.Errorf(at+"/sites_of", "needs a %s door", name)
	} else if found.IsRemote() {
		return policy.Errorf(at+"/sites_of", "needs a %s door on this machine, and not at %s", name, found.URL)
	}
	carrier := *found
	carrier.Rows = slices.DeleteFunc(slices.Clone(carrier.Rows), func(r policy.Row) bool { return r.For() != subject })
	if err := connect(doors, c, carrier, at); err != nil {
		return err
	}
	n := &c.Network
	n.Listeners = slices.DeleteFunc(n.Listeners, func(l policy.Listener) bool { return l.Face == policy.FaceDoor })
	for i := range n.Listeners {
		n.Listeners[i].Subject = subject
	}
	return nil
}

func appendNew(list, more []string) []string {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
