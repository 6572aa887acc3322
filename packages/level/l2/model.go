package l2

import (
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// checkModelFace refuses whatever else would want the port of the llm door's face.
func checkModelFace(n *policy.Netns) error {
	if !slices.ContainsFunc(n.Listeners, func(l policy.Listener) bool { return l.Face == policy.FaceAPI }) {
		return nil
	} else if n.Kind != policy.NetnsPrivate {
		return policy.Errorf("/app/rows", "the app's connect rows put it on the host's network, where it could go around the llm door")
	}
	_, number, _ := strings.Cut(policy.ModelAddress, ":")
	published := func(port int) bool { return policy.PortRow(policy.OpPublish, port).Resource == "tcp:"+number }
	if slices.ContainsFunc(n.Publish, published) || slices.ContainsFunc(n.Listeners, func(l policy.Listener) bool { return l.Address == ":"+number }) {
		return policy.Errorf("/doors", "port %s is the llm door's inside the sandbox, so it can be neither a site's nor published", number)
	}
	return nil
}
