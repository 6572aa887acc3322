package l1

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/level/l1/internal/kube"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The ways in which a Pod gets its identity.
const (
	IdentityCSI    = "csi"    // cert-manager's csi-driver-spiffe
	IdentitySecret = "secret" // a Secret for each workload, which any issuer may keep
)

// cluster is a chain's doors as workloads of a cluster.
type cluster struct {
	*source
	manifest policy.Hash
	// doors are those that run, as their callers reach them, and edges the ways between them.
	doors []policy.Door
	edges []policy.Edge
	// own has, by role, those that are deployed here, with their exec and root.
	own map[string]policy.Door
	// omitted says why a door does not run, by its role.
	omitted map[string]string
}

func newCluster(s *source) (*cluster, error) {
	m := chain.Body[*policy.Mechanisms](s.chain)
	c := &cluster{source: s, manifest: m.Manifest, own: map[string]policy.Door{}, omitted: map[string]string{}}
	for _, p := range m.Processes[1:] {
		c.omitted[p.Role] = c.unfitForPod(*p.Door)
	}
	for range m.Processes { // each round goes one edge further
		for _, e := range m.Edges {
			if e.From != policy.RoleApp && c.omitted[e.From] == "" && c.omitted[e.To] != "" {
				c.omitted[e.From] = "the door needs " + e.To + ", which does not run"
			}
		}
	}
	for _, p := range m.Processes[1:] {
		if !reaches(m.Edges, c.omitted, p.Role) {
			c.omitted[p.Role] = cmp.Or(c.omitted[p.Role], "nothing that runs calls the door")
			continue
		}
		d := *p.Door
		if !d.IsRemote() {
			d.Rows = c.rowsInPod(d)
			c.own[p.Role] = d
			meta := c.meta(p.Role)
			d.Exec, d.Root, d.Needs = "", "", nil
			d.URL, d.SPIFFEID = fmt.Sprintf("https://%s.%s.svc:%d", meta.Name, c.namespace(), doorPort), c.spiffeID(p.Role)
		}
		d.Identity, d.Trust = kube.IdentityFolder, kube.IdentityFolder+"/ca.crt"
		c.doors = append(c.doors, d)
	}
	c.edges = slices.DeleteFunc(slices.Clone(m.Edges), func(e policy.Edge) bool { return c.omitted[e.From] != "" || c.omitted[e.To] != "" })
	return c, c.checkOptions()
}

// reaches reports whether the app's calls can lead to a role, by doors that run.
func reaches(edges []policy.Edge, omitted map[string]string, role string) bool {
	reached := []string{policy.RoleApp}
	for i := 0; i < len(reached); i++ {
		for _, e := range edges {
			if e.From == reached[i] && omitted[e.To] == "" && !slices.Contains(reached, e.To) {
				reached = append(reached, e.To)
			}
		}
	}
	return slices.Contains(reached, role)
}

func (c *cluster) checkOptions() error {
	if !regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`).MatchString(c.namespace()) {
		return fmt.Errorf("the namespace %q is not 1 to 63 lower-case letters, digits and dashes", c.Namespace)
	} else if policy.CheckSPIFFEID(c.spiffeID(policy.RoleApp)) != nil || strings.Contains(c.TrustDomain, "/") {
		return fmt.Errorf("the trust domain %q is not a name in lower case, such as example.org", c.TrustDomain)
	} else if !slices.Contains([]string{"", IdentityCSI, IdentitySecret}, c.Identity) {
		return fmt.Errorf("an identity comes from %s or %s, not %q", IdentityCSI, IdentitySecret, c.Identity)
	}
	return nil
}

// unfitForPod returns why a door cannot be a workload, or "".
func (c *cluster) unfitForPod(d policy.Door) string {
	switch {
	case d.IsRemote():
	case d.Role() == c.commandsDoor:
		return "the " + c.commandsDoor + " door makes sandboxes, which a restricted Pod cannot"
	case !strings.HasPrefix(d.Exec, "sharness-ai-") || strings.Contains(d.Exec, "/") || d.Args != nil:
		return "the door is a program that the image does not have"
	case d.Root == "" && d.Needs != nil, slices.ContainsFunc(d.Rows, func(r policy.Row) bool { return r.Op == netsite.OpRecord || r.Op == netsite.OpReplay }):
		return "the door needs a file of the host"
	}
	return ""
}

// rowsInPod replaces "~" and "." in the rows of a door that holds files, as a launch would.
func (c *cluster) rowsInPod(d policy.Door) []policy.Row {
	if d.Vocabulary() != c.chain.Doors().FilesDoor() {
		return d.Rows
	}
	rows := slices.Clone(d.Rows)
	for i := range rows {
		row := &rows[i]
		row.Resource = inPod.Expand(row.Resource)
		if row.Where != nil {
			row.Where = new(*row.Where)
			row.Where.After, row.Where.Within = inPod.Expand(row.Where.After), slices.Clone(row.Where.Within)
			for j, within := range row.Where.Within {
				row.Where.Within[j] = inPod.Expand(within)
			}
		}
	}
	return rows
}

func (c *cluster) namespace() string { return cmp.Or(c.Namespace, "default") }

// meta names the objects of a role. Another manifest is another set of objects.
func (c *cluster) meta(role string) kube.Metadata {
	return kube.ForWorkload(c.chain[0].ID(), string(c.manifest), policy.Door{Name: role}.Vocabulary(), c.namespace())
}

// persistentMeta names an object that outlives a change of the policy.
func (c *cluster) persistentMeta(part string) kube.Metadata {
	return kube.Persistent(c.chain[0].ID(), part, c.namespace())
}

func (c *cluster) spiffeID(role string) string {
	return "spiffe://" + cmp.Or(c.TrustDomain, "cluster.local") + path.Join("/ns", c.namespace(), "sa", c.meta(role).Name)
}

// outsidePorts returns the TCP ports on which a role connects to what is no workload of the deployment.
func (c *cluster) outsidePorts(role string) (ports []int) {
	add := func(address string) {
		_, text, _ := net.SplitHostPort(address)
		if port, err := strconv.Atoi(text); err == nil {
			ports = append(ports, port)
		}
	}
	for _, d := range c.doors {
		if _, own := c.own[d.Role()]; !own && slices.ContainsFunc(c.edges, func(e policy.Edge) bool { return e.From == role && e.To == d.Role() }) {
			address, _ := policy.RemoteAddress(d.URL) // the document's check has seen to it
			add(address)
		}
	}
	if d := c.own[role]; role == policy.RoleApp {
		ports = append(ports, c.app.Network.ConnectTCP...)
	} else if d.Vocabulary() == c.sitesDoor && d.Mode == policy.Live {
		for _, row := range d.Rows {
			if proxy, err := url.Parse(row.Resource); err == nil && row.Op == netsite.OpProxy {
				add(":" + cmp.Or(proxy.Port(), map[string]string{"http": "80", "https": "443"}[proxy.Scheme]))
			} else if site, err := netsite.Of(row); err == nil && !policy.Within(row.Subject, c.commandsDoor) {
				ports = append(ports, int(site.Port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// judge is for the rows of a door.
func (c *cluster) judge(row chain.Row) vocabulary.Verdict {
	role := policy.RoleOf(row.Door)
	switch {
	case c.omitted[role] != "":
		return vocabulary.Less(c.omitted[role])
	case policy.Within(row.Subject, c.commandsDoor):
		return vocabulary.Less(c.omitted[c.commandsDoor])
	case row.Op == netsite.OpAsk:
		return vocabulary.Less("the NetworkPolicy opens only the listed sites' ports, and a request is approved in the door's own Pod")
	case policy.Within(role, c.sitesDoor) && netsite.InspectedHosts([]policy.Row{row.Row}, "") != nil:
		return vocabulary.Less("no authority lets the door read the app's own TLS, so the site is reached only by the door's /v0/fetch")
	}
	return vocabulary.Verdict{Fate: vocabulary.Held, PerReplica: row.CountsInMemory() || row.Where != nil && row.Where.Approval}
}
