package l2

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// secondAddress makes getaddrinfo's AI_ADDRCONFIG count IPv4 as configured.
const secondAddress = "127.0.0.2"

// connect gives a sandbox its end of an edge, and the door's plain faces.
func connect(doors policy.Vocabularies, c *policy.Confinement, door policy.Door, at string) error {
	c.Network.Listeners = append(c.Network.Listeners, policy.Listener{Door: door.Role(), Face: policy.FaceDoor, Network: "unix", Address: door.Vocabulary() + ".sock"})
	if v, ok := doors.Named(door.Vocabulary()).(vocabulary.Connector); ok {
		return v.Connect(c, door, doors, at)
	}
	return nil
}

// checkFace refuses whatever else would want the port of a plain face.
func checkFace(n *policy.Netns, face policy.Listener) error {
	door := policy.VocabularyOf(face.Door)
	if n.Kind != policy.NetnsPrivate {
		return policy.Errorf("/app/rows", "the app's connect rows put it on the host's network, where it could go around the %s door", door)
	}
	_, port, _ := strings.Cut(face.Address, ":")
	published := slices.ContainsFunc(n.Publish, func(p int) bool { return strconv.Itoa(p) == port })
	if published || slices.ContainsFunc(n.Listeners, func(l policy.Listener) bool { return l.Address == ":"+port }) {
		return policy.Errorf("/doors", "port %s is the %s door's inside the sandbox, so it can be neither a site's nor published", port, door)
	}
	return nil
}

// finishNetwork makes names resolve the same way in every private network,
// whatever the host's own settings are.
func finishNetwork(doors policy.Vocabularies, app *policy.Confinement) error {
	for _, l := range app.Network.Listeners {
		if l.Network == "unix" || policy.VocabularyOf(l.Door) == doors.SitesDoor() { // that door has checked its own
			continue
		} else if err := checkFace(&app.Network, l); err != nil {
			return err
		}
	}
	if app.Network.Kind == policy.NetnsPorts {
		if len(app.Network.Publish) > 0 {
			return policy.Errorf("/app/rows", "a publish row needs a network of the app's own, but connect rows mean the host's")
		}
		app.Seccomp = append(app.Seccomp, policy.FilterPortsOnly)
		return nil
	}
	app.Network.Addresses = append(app.Network.Addresses, secondAddress)
	app.Mounts = append(app.Mounts,
		policy.Mount{Kind: policy.MountText, Path: "/etc/hosts", Text: "127.0.0.1 localhost\n::1 localhost\n" + secondAddress + " " + policy.Hostname + "\n"},
		policy.Mount{Kind: policy.MountText, Path: "/etc/nsswitch.conf", Text: "hosts: files dns\npasswd: files\ngroup: files\n"},
	)
	return nil
}
