package l1

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/keys"
	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/remote"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/level/l1/internal/kube"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	doorPort  = 8443
	probePort = 8081
	// The relay shares the app's ports, so it keeps to those of the plain faces and the next.
	firstFacePort  = 1021
	relayProbePort = 1023

	secretsFolder = "/run/kms"
)

// addDoors gives a deployment its doors, and its app the relay. Only the relay has the Pod's identity.
func (c *cluster) addDoors(to *kube.Deployment) (err error) {
	to.DoorPort, to.App.LowestPort = doorPort, firstFacePort
	to.App.Workload, err = c.workload(policy.RoleApp, kube.Server{
		ProbePort: relayProbePort,
		Command:   "sharness-ai",
		Args:      []string{"relay", "--config", kube.ConfigFolder + "/config.json", "--session", kube.SessionFolder},
	})
	if err != nil {
		return err
	}
	c.setRelayVariables(&to.App)
	for _, called := range c.doors {
		if d, own := c.own[called.Role()]; own {
			w, err := c.workload(d.Role(), c.server(d))
			if err != nil {
				return err
			}
			to.Doors = append(to.Doors, w)
		}
	}
	if c.Identity != IdentitySecret {
		to.CertificateRole = new(c.meta("identities"))
	}
	return nil
}

// workload returns a role's Pod, whose network mirrors the role's edges.
func (c *cluster) workload(role string, server kube.Server) (w kube.Workload, err error) {
	w = kube.Workload{Metadata: c.meta(role), OutsidePorts: c.outsidePorts(role), Server: &server}
	for _, e := range c.edges {
		if _, own := c.own[e.To]; own && e.To == role {
			w.Callers = append(w.Callers, c.meta(e.From))
		} else if own && e.From == role {
			w.Callees = append(w.Callees, c.meta(e.To))
		}
	}
	server.Image, server.IdentityFromSecret = cmp.Or(c.DoorImage, "DOOR_IMAGE"), c.Identity == IdentitySecret
	server.Config, err = c.config(role)
	return w, err
}

// config returns the files that a role's process is started with.
func (c *cluster) config(role string) (map[string]string, error) {
	config := remote.ServerConfig{PBP: policy.Version, Manifest: c.manifest, Probes: ":" + strconv.Itoa(relayProbePort)}
	config.Doors, config.Edges = remote.Beyond(role, c.doors, c.edges)
	files := map[string]string{}
	if d, isDoor := c.own[role]; isDoor {
		config.Identity, config.Probes, config.AuditToStdout = kube.IdentityFolder, ":"+strconv.Itoa(probePort), true
		for _, e := range c.edges {
			if e.To == role {
				config.Callers = append(config.Callers, remote.Caller{SPIFFEID: c.spiffeID(e.From), Roles: []string{e.From}})
			}
		}
		if role == c.secretsDoor {
			config.Secrets = map[string]string{}
			for _, name := range c.secrets {
				config.Secrets[name] = path.Join(secretsFolder, name)
			}
		}
		rows, err := json.Marshal(wire.DoorPolicy{PBP: policy.Version, ID: c.chain[0].ID(), Rows: d.Rows}, jsontext.WithIndent("  "))
		if err != nil {
			return nil, err
		}
		files["rows.json"] = string(rows) + "\n"
	}
	text, err := json.Marshal(config, jsontext.WithIndent("  "), json.Deterministic(true))
	files["config.json"] = string(text) + "\n"
	return files, err
}

// server returns the container that runs a door.
func (c *cluster) server(d policy.Door) kube.Server {
	s := kube.Server{ProbePort: probePort, Command: d.Exec, Args: []string{
		"serve", "--listen", ":" + strconv.Itoa(doorPort), "--session", kube.SessionFolder,
		"--config", kube.ConfigFolder + "/config.json", "--policy", kube.ConfigFolder + "/rows.json",
	}}
	if d.Root != "" {
		s.Args, s.Claim = append(s.Args, "--root", c.rootInPod(d)), new(c.persistentMeta(d.Vocabulary()))
	}
	if d.Role() == c.secretsDoor {
		s.Secret, s.SecretFolder = c.persistentMeta(c.secretsDoor).Name, secretsFolder
	}
	return s
}

// rootInPod is the door's volume or, for a database, a file in it.
func (c *cluster) rootInPod(d policy.Door) string {
	if c.chain.Doors().Definition(d.Vocabulary()).PrivateRoot {
		return path.Join(kube.DataFolder, path.Base(d.Root))
	}
	return kube.DataFolder
}

// setRelayVariables points the app's programs at the relay.
func (c *cluster) setRelayVariables(app *kube.App) {
	app.Setenv(wire.SessionEnv, kube.SessionFolder)
	for _, d := range c.doors {
		if d.Vocabulary() != c.sitesDoor || !slices.ContainsFunc(c.edges, func(e policy.Edge) bool { return e.From == policy.RoleApp && e.To == d.Role() }) {
			continue
		}
		for _, variable := range netsite.ProxyVariables() {
			name, value, _ := strings.Cut(variable, "=")
			app.Setenv(name, value)
		}
		for _, row := range d.Rows {
			if row.Where != nil && row.Where.Secret != "" && (row.Op == netsite.OpTLS || row.Op == netsite.OpHTTP) {
				app.Setenv(row.Where.Secret, keys.SharedStandIn(c.manifest, row.Where.Secret))
			}
		}
	}
}

// notes say what the cluster must provide, and how the doors differ from a launch's.
func (c *cluster) notes() []string {
	notes := []string{"the app can ask the cluster's DNS, which may forward any name: that is a slow way out which no row holds"}
	if c.Identity != IdentitySecret {
		notes = append(notes, "identities come from cert-manager's csi-driver-spiffe, which must have the trust domain "+cmp.Or(c.TrustDomain, "cluster.local")+" and mount its bundle as ca.crt")
	}
	identify := func(role string) {
		if c.Identity == IdentitySecret {
			notes = append(notes, "the Secret "+c.meta(role).Name+" must have tls.crt, tls.key and ca.crt for "+c.spiffeID(role))
		}
	}
	identify(policy.RoleApp)
	for _, called := range c.doors {
		d, own := c.own[called.Role()]
		if !own {
			notes = append(notes, called.Name+" stays at "+called.URL+", and must have this deployment's SPIFFE IDs among its callers")
			continue
		}
		identify(d.Role())
		switch {
		case d.Role() == c.secretsDoor:
			notes = append(notes, "the Secret "+c.persistentMeta(c.secretsDoor).Name+" must have the keys "+strings.Join(c.secrets, ", "))
		case d.Vocabulary() == c.sitesDoor:
			notes = append(notes, "the app's sites are reached by programs that honour HTTPS_PROXY; localhost is the "+c.sitesDoor+" door's own Pod")
		case d.Root != "":
			notes = append(notes, d.Name+" has "+c.rootInPod(d)+" on the claim "+c.persistentMeta(d.Vocabulary()).Name+", which starts empty, and which the app sees only through the door")
		}
	}
	if c.DoorImage == "" {
		notes = append(notes, "no image was named for the doors, so nothing starts until DOOR_IMAGE is replaced; the Containerfile builds one")
	}
	return notes
}
