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
	"github.com/sharness-ai/sharness-go/packages/level/l1/internal/kube"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// The ways in which a Pod gets its identity.
const (
	IdentityCSI    = "csi"    // cert-manager's csi-driver-spiffe
	IdentitySecret = "secret" // a Secret for each workload, which any issuer may keep
)

// fleet is a chain's doors as workloads of a cluster.
type fleet struct {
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

func newFleet(s *source) (*fleet, error) {
	m := chain.Body[*policy.Mechanisms](s.chain)
	f := &fleet{source: s, manifest: m.Manifest, own: map[string]policy.Door{}, omitted: map[string]string{}}
	for _, p := range m.Processes[1:] {
		f.omitted[p.Role] = unfitForPod(*p.Door)
	}
	for range m.Processes { // each round goes one edge further
		for _, e := range m.Edges {
			if e.From != policy.RoleApp && f.omitted[e.From] == "" && f.omitted[e.To] != "" {
				f.omitted[e.From] = "the door needs " + e.To + ", which does not run"
			}
		}
	}
	for _, p := range m.Processes[1:] {
		if !reaches(m.Edges, f.omitted, p.Role) {
			f.omitted[p.Role] = cmp.Or(f.omitted[p.Role], "nothing that runs calls the door")
			continue
		}
		d := *p.Door
		if !d.IsRemote() {
			d.Rows = rowsInPod(d)
			f.own[p.Role] = d
			meta := f.meta(p.Role)
			d.Exec, d.Root, d.Needs = "", "", nil
			d.URL, d.SPIFFEID = fmt.Sprintf("https://%s.%s.svc:%d", meta.Name, f.namespace(), doorPort), f.spiffeID(p.Role)
		}
		d.Identity, d.Trust = kube.IdentityFolder, kube.IdentityFolder+"/ca.crt"
		f.doors = append(f.doors, d)
	}
	f.edges = slices.DeleteFunc(slices.Clone(m.Edges), func(e policy.Edge) bool { return f.omitted[e.From] != "" || f.omitted[e.To] != "" })
	return f, f.checkOptions()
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

func (f *fleet) checkOptions() error {
	if !regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`).MatchString(f.namespace()) {
		return fmt.Errorf("the namespace %q is not 1 to 63 lower-case letters, digits and dashes", f.Namespace)
	} else if policy.CheckSPIFFEID(f.spiffeID(policy.RoleApp)) != nil || strings.Contains(f.TrustDomain, "/") {
		return fmt.Errorf("the trust domain %q is not a name in lower case, such as example.org", f.TrustDomain)
	} else if !slices.Contains([]string{"", IdentityCSI, IdentitySecret}, f.Identity) {
		return fmt.Errorf("an identity comes from %s or %s, not %q", IdentityCSI, IdentitySecret, f.Identity)
	}
	return nil
}

// unfitForPod returns why a door cannot be a workload, or "".
func unfitForPod(d policy.Door) string {
	switch {
	case d.IsRemote():
	case d.Role() == policy.RoleBash:
		return "the bash door makes sandboxes, which a restricted Pod cannot"
	case !strings.HasPrefix(d.Exec, "sharness-ai-") || strings.Contains(d.Exec, "/") || d.Args != nil:
		return "the door is a program that the image does not have"
	case d.Root == "" && d.Needs != nil, slices.ContainsFunc(d.Rows, func(r policy.Row) bool { return r.Op == policy.OpRecord || r.Op == policy.OpReplay }):
		return "the door needs a file of the host"
	}
	return ""
}

// rowsInPod replaces "~" and "." in the rows of a door that holds files, as a launch would.
func rowsInPod(d policy.Door) []policy.Row {
	rows := slices.Clone(d.Rows)
	for i := range rows {
		row := &rows[i]
		if d.Vocabulary() != "fs" || slices.Contains(policy.BucketOps(), row.Op) {
			continue
		}
		if row.Resource = inPod.Expand(row.Resource); row.Where != nil {
			row.Where = new(*row.Where)
			row.Where.After, row.Where.Within = inPod.Expand(row.Where.After), slices.Clone(row.Where.Within)
			for j, within := range row.Where.Within {
				row.Where.Within[j] = inPod.Expand(within)
			}
		}
	}
	return rows
}

func (f *fleet) namespace() string { return cmp.Or(f.Namespace, "default") }

// meta names the objects of a role. Another manifest is another set of objects.
func (f *fleet) meta(role string) kube.Metadata {
	return kube.ForWorkload(f.chain[0].ID(), string(f.manifest), policy.Door{Name: role}.Vocabulary(), f.namespace())
}

// lasting names an object that outlives a change of the policy.
func (f *fleet) lasting(part string) kube.Metadata {
	return kube.Persistent(f.chain[0].ID(), part, f.namespace())
}

func (f *fleet) spiffeID(role string) string {
	return "spiffe://" + cmp.Or(f.TrustDomain, "cluster.local") + path.Join("/ns", f.namespace(), "sa", f.meta(role).Name)
}

// outsidePorts returns the TCP ports on which a role connects to what is no workload of the fleet.
func (f *fleet) outsidePorts(role string) (ports []int) {
	add := func(address string) {
		_, text, _ := net.SplitHostPort(address)
		if port, err := strconv.Atoi(text); err == nil {
			ports = append(ports, port)
		}
	}
	for _, d := range f.doors {
		if _, own := f.own[d.Role()]; !own && slices.ContainsFunc(f.edges, func(e policy.Edge) bool { return e.From == role && e.To == d.Role() }) {
			address, _ := policy.RemoteAddress(d.URL) // the document's check has seen to it
			add(address)
		}
	}
	if d := f.own[role]; role == policy.RoleApp {
		ports = append(ports, f.app.Network.ConnectTCP...)
	} else if d.Vocabulary() == "net" && d.Mode == policy.Live {
		for _, row := range d.Rows {
			if proxy, err := url.Parse(row.Resource); err == nil && row.Op == policy.OpProxy {
				add(":" + cmp.Or(proxy.Port(), map[string]string{"http": "80", "https": "443"}[proxy.Scheme]))
			} else if site, err := row.Site(); err == nil && !policy.Within(row.Subject, policy.RoleBash) {
				ports = append(ports, int(site.Port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// judge is for the rows of a door.
func (f *fleet) judge(row chain.Row) Verdict {
	role := policy.RoleOf(row.Door)
	switch {
	case f.omitted[role] != "":
		return narrower(f.omitted[role])
	case policy.Within(row.Subject, policy.RoleBash):
		return narrower(f.omitted[policy.RoleBash])
	case row.Op == policy.OpAsk:
		return narrower("the NetworkPolicy opens only the listed sites' ports, and a request is approved in the door's own Pod")
	case policy.Within(role, "net") && policy.InspectedHosts([]policy.Row{row.Row}) != nil:
		return narrower("no authority lets the door read the app's own TLS, so the site is reached only by the door's /v0/fetch")
	}
	return Verdict{Fate: Held, PerReplica: row.CountsInMemory() || row.Where != nil && row.Where.Approval}
}
