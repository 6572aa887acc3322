package remote

import (
	"maps"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// AnyManifest, as a [ServerConfig]'s manifest, serves every session that pins the node's contract and rows.
const AnyManifest policy.Hash = "any"

// ServerConfig is what a launcher would tell a process that runs without one: a node
// that serves other machines, or the relay beside an app.
type ServerConfig struct {
	PBP int `json:"pbp"`
	// Manifest is the hash that calls are bound to.
	Manifest policy.Hash `json:"manifest"`
	// Identity is the folder in which an outside issuer keeps the node's certificate, key and bundle.
	Identity string   `json:"identity,omitzero"`
	Callers  []Caller `json:"callers,omitzero"`
	// Doors are all that this process reaches, directly or not, and Edges the ways there.
	Doors []policy.Door `json:"doors,omitzero"`
	Edges []policy.Edge `json:"edges,omitzero"`
	// Secrets has, for the kms, each secret's file by its name.
	Secrets map[string]string `json:"secrets,omitzero"`
	// Probes is the HOST:PORT that answers /livez and /readyz in plain HTTP.
	Probes string `json:"probes,omitzero"`
	// AuditToStdout prints the audit entries, in place of keeping a log.
	AuditToStdout bool `json:"audit_to_stdout,omitzero"`
}

// Caller lets an outside identity call as some roles.
type Caller struct {
	// SPIFFEID may end in "/*", for every ID beneath it.
	SPIFFEID string   `json:"spiffe_id"`
	Roles    []string `json:"roles"`
}

// Is reports whether the caller is, or includes, a SPIFFE ID.
func (c Caller) Is(id string) bool {
	if parent, ok := strings.CutSuffix(c.SPIFFEID, "/*"); ok {
		return strings.HasPrefix(id, parent+"/")
	}
	return id == c.SPIFFEID
}

// ReadServerConfig reads a JSON or YAML file. Errors are of type [*policy.Error].
func ReadServerConfig(path string) (config ServerConfig, _ error) {
	_, err := policy.ReadChecked(path, &config, nil)
	return config, err
}

// Check implements [policy.Checked].
func (s *ServerConfig) Check(c *policy.Checker) {
	c.Require(s.PBP == policy.Version, "/pbp", "must be 1")
	c.Require(s.Manifest.Valid() || s.Manifest == AnyManifest, "/manifest", `must be "any", or the hash that "sharness-ai manifest show" prints`)
	c.Require(s.Manifest != AnyManifest || len(s.Doors)+len(s.Secrets) == 0, "/manifest", `cannot be "any" beside doors or secrets`)
	for i, caller := range s.Callers {
		at, id := policy.Index("/callers", i), caller.SPIFFEID
		if parent, ok := strings.CutSuffix(id, "/*"); ok {
			id = parent + "/any"
		}
		c.Add(at+"/spiffe_id", policy.CheckSPIFFEID(id))
		c.Require(len(caller.Roles) > 0 && !slices.ContainsFunc(caller.Roles, func(r string) bool { return !policy.IsRole(r) }), at+"/roles", `must be roles such as "app" or "net/direct"`)
	}
	c.Doors("/doors", s.Doors)
	for i, d := range s.Doors {
		c.Require(d.IsRemote(), policy.Index("/doors", i), "needs a url: nothing starts a door here")
	}
	for i, e := range s.Edges {
		c.Require(slices.ContainsFunc(s.Doors, func(d policy.Door) bool { return d.Role() == e.To }), policy.Index("/edges", i)+"/to", "names no door of this document")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Secrets)) {
		c.Add("/secrets", policy.CheckSecretName(name))
	}
}
