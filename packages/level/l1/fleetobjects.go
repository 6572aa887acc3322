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

	configFolder   = "/etc/sharness"
	identityFolder = "/run/identity"
	secretsFolder  = "/run/kms"
	sessionFolder  = "/.sharness"
	dataFolder     = "/data"
)

// objects returns the whole deployment. The app's Pod comes last, after all that holds it.
func (f *fleet) objects(app kube.Object[kube.PodSpec]) (all []kube.Resource, _ error) {
	roles := []string{policy.RoleApp}
	for _, d := range f.doors {
		if _, own := f.own[d.Role()]; own {
			roles = append(roles, d.Role())
		}
	}
	var accounts []kube.Metadata
	for _, role := range roles {
		files, err := f.config(role)
		if err != nil {
			return nil, err
		}
		meta := f.meta(role)
		accounts, all = append(accounts, meta), append(all, f.isolate(role), kube.Account(meta), kube.ConfigMap(meta, files))
	}
	if f.Identity != IdentitySecret {
		all = append(all, kube.MayRequestCertificates(f.meta("identities"), accounts)...)
	}
	for _, role := range roles[1:] {
		all = append(all, f.workload(f.own[role])...)
	}
	return append(all, f.withRelay(app)), nil
}

// isolate mirrors a role's edges.
func (f *fleet) isolate(role string) kube.Resource {
	network := kube.Isolate(f.meta(role), f.outsidePorts(role))
	for _, e := range f.edges {
		if _, own := f.own[e.To]; own && e.To == role {
			network.Spec.AllowFrom(f.meta(e.From), doorPort)
		} else if own && e.From == role {
			network.Spec.AllowTo(f.meta(e.To), doorPort)
		}
	}
	if network.Spec.Egress != nil {
		network.Spec.AllowDNS()
	}
	return network
}

// config returns the files that a role's process is started with.
func (f *fleet) config(role string) (map[string]string, error) {
	station := policy.ServerConfig{PBP: policy.Version, Manifest: f.manifest, Probes: ":" + strconv.Itoa(relayProbePort)}
	station.Doors, station.Edges = remote.Beyond(role, f.doors, f.edges)
	files := map[string]string{}
	if d, isDoor := f.own[role]; isDoor {
		station.Identity, station.Probes, station.AuditToStdout = identityFolder, ":"+strconv.Itoa(probePort), true
		for _, e := range f.edges {
			if e.To == role {
				station.Callers = append(station.Callers, policy.Caller{SPIFFEID: f.spiffeID(e.From), Roles: []string{e.From}})
			}
		}
		if role == policy.RoleKMS {
			station.Secrets = map[string]string{}
			for _, name := range f.secrets {
				station.Secrets[name] = path.Join(secretsFolder, name)
			}
		}
		rows, err := json.Marshal(policy.DoorPolicy{PBP: policy.Version, ID: f.chain[0].ID(), Rows: d.Rows}, jsontext.WithIndent("  "))
		if err != nil {
			return nil, err
		}
		files["rows.json"] = string(rows) + "\n"
	}
	text, err := json.Marshal(station, jsontext.WithIndent("  "), json.Deterministic(true))
	files["config.json"] = string(text) + "\n"
	return files, err
}

// equip gives one container of a role's Pod its account, configuration, identity and session folder.
func (f *fleet) equip(role string, pod *kube.PodSpec, c *kube.Container) {
	name := f.meta(role).Name
	identity := kube.FromSPIFFEDriver("identity")
	if f.Identity == IdentitySecret {
		identity = kube.FromSecret("identity", name)
	}
	pod.RunAs(name)
	pod.Mount(c, kube.FromConfigMap("config", name), configFolder, true)
	pod.Mount(c, identity, identityFolder, true)
	pod.Mount(c, kube.InMemory("session"), sessionFolder, false)
}

func (f *fleet) doorImage() string { return cmp.Or(f.DoorImage, "DOOR_IMAGE") }

func (f *fleet) workload(d policy.Door) (objects []kube.Resource) {
	args := []string{
		"serve", "--listen", ":" + strconv.Itoa(doorPort), "--session", sessionFolder,
		"--config", configFolder + "/config.json", "--policy", configFolder + "/rows.json",
	}
	if d.Root != "" {
		args = append(args, "--root", rootInPod(d))
	}
	meta := f.meta(d.Role())
	pod := kube.RestrictedPod(meta, kube.Server("door", f.doorImage(), probePort, d.Exec, args...), nil)
	spec, c := &pod.Spec, &pod.Spec.Containers[0]
	f.equip(d.Role(), spec, c)
	if d.Root != "" {
		claim := f.lasting(d.Vocabulary())
		spec.Mount(c, kube.FromClaim("data", claim.Name), dataFolder, false)
		objects = append(objects, kube.Claim(claim, "1Gi"))
	}
	if d.Role() == policy.RoleKMS {
		spec.Mount(c, kube.FromSecret("secrets", f.lasting(policy.RoleKMS).Name), secretsFolder, true)
	}
	return append(objects, kube.Service(meta, doorPort), kube.Deploy(pod))
}

// rootInPod is the door's volume or, for a database, a file in it.
func rootInPod(d policy.Door) string {
	if d.Vocabulary() == "db" {
		return path.Join(dataFolder, path.Base(d.Root))
	}
	return dataFolder
}

// withRelay puts the relay beside the app. Only the relay has the Pod's identity.
func (f *fleet) withRelay(pod kube.Object[kube.PodSpec]) kube.Resource {
	relay := kube.Server("relay", f.doorImage(), relayProbePort, "sharness-ai", "relay", "--config", configFolder+"/config.json", "--session", sessionFolder)
	spec, app := &pod.Spec, &pod.Spec.Containers[0]
	f.equip(policy.RoleApp, spec, &relay)
	spec.AddSidecar(relay, firstFacePort)
	spec.Mount(app, kube.InMemory("session"), sessionFolder, true)
	app.Setenv(wire.SessionEnv, sessionFolder)
	for _, d := range f.doors {
		if d.Vocabulary() != "net" || !slices.ContainsFunc(f.edges, func(e policy.Edge) bool { return e.From == policy.RoleApp && e.To == d.Role() }) {
			continue
		}
		for _, variable := range policy.ProxyVariables() {
			name, value, _ := strings.Cut(variable, "=")
			app.Setenv(name, value)
		}
		for _, row := range d.Rows {
			if row.Where != nil && row.Where.Secret != "" && (row.Op == policy.OpTLS || row.Op == policy.OpHTTP) {
				app.Setenv(row.Where.Secret, keys.SharedStandIn(f.manifest, row.Where.Secret))
			}
		}
	}
	return pod
}

// notes say what the cluster must provide, and how the doors differ from a launch's.
func (f *fleet) notes() []string {
	notes := []string{"the app can ask the cluster's DNS, which may forward any name: that is a slow way out which no row holds"}
	if f.Identity != IdentitySecret {
		notes = append(notes, "identities come from cert-manager's csi-driver-spiffe, which must have the trust domain "+cmp.Or(f.TrustDomain, "cluster.local")+" and mount its bundle as ca.crt")
	}
	identify := func(role string) {
		if f.Identity == IdentitySecret {
			notes = append(notes, "the Secret "+f.meta(role).Name+" must have tls.crt, tls.key and ca.crt for "+f.spiffeID(role))
		}
	}
	identify(policy.RoleApp)
	for _, called := range f.doors {
		d, own := f.own[called.Role()]
		if !own {
			notes = append(notes, called.Name+" stays at "+called.URL+", and must have this deployment's SPIFFE IDs among its callers")
			continue
		}
		switch identify(d.Role()); {
		case d.Role() == policy.RoleKMS:
			notes = append(notes, "the Secret "+f.lasting(policy.RoleKMS).Name+" must have the keys "+strings.Join(f.secrets, ", "))
		case d.Vocabulary() == "net":
			notes = append(notes, "the app's sites are reached by programs that honour HTTPS_PROXY; localhost is the net door's own Pod")
		case d.Root != "":
			notes = append(notes, d.Name+" has "+rootInPod(d)+" on the claim "+f.lasting(d.Vocabulary()).Name+", which starts empty, and which the app sees only through the door")
		}
	}
	if f.DoorImage == "" {
		notes = append(notes, "no image was named for the doors, so nothing starts until DOOR_IMAGE is replaced; the Containerfile builds one")
	}
	return notes
}
