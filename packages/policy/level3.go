package policy

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// Nouns is a level-3 document, or with Level 0 a v0 document, which has fewer keys.
type Nouns struct {
	PBP   int    `json:"pbp"`
	Level int    `json:"level,omitzero"`
	ID    string `json:"id"`
	Layer string `json:"layer,omitzero"`
	Notes string `json:"notes,omitzero"`
	// Workspace is where the app starts and what its lasting home is named
	// after. It grants nothing by itself.
	Workspace string `json:"workspace,omitzero"`
	Grants
	With []Fragment `json:"with,omitzero"`
	// Layers narrow all of the above, fragments included.
	Layers []Ceiling `json:"layers,omitzero"`
}

// Grants are the level-3 keys that a fragment may carry too.
type Grants struct {
	Files   Files    `json:"files,omitzero"`
	Network *Network `json:"network,omitzero"`
	Process Process  `json:"process,omitzero"`
	// Env lists "NAME" or "PREFIX*", passed on from the caller, and "NAME=VALUE".
	Env     []string `json:"env,omitzero"`
	Home    *Home    `json:"home,omitzero"`
	Secrets []string `json:"secrets,omitzero"`
	Keys    Keys     `json:",embed"`
}

// Process holds the caps. Zero, like an absent key, means no cap.
type Process struct {
	NoNewPrivs  *bool  `json:"no_new_privs,omitzero"`
	MaxMemoryMB *int64 `json:"max_memory_mb,omitzero"`
	MaxPids     *int64 `json:"max_pids,omitzero"`
	MaxSeconds  *int64 `json:"max_seconds,omitzero"`
}

// Home gives the app a private folder in place of the real home.
type Home struct {
	// Name is [HomeTemporary], or the name of a lasting home that workspaces
	// can share. Without one, the home lasts per id and workspace.
	Name  string     `json:"name,omitzero"`
	Files []HomeFile `json:"files,omitzero"`
}

// HomeTemporary names the home that is discarded at exit.
const HomeTemporary = "tmp"

// HomeFile is written into the private home at every launch.
type HomeFile struct {
	Path string `json:"path"`
	Text string `json:"text"`
	// Keep leaves an existing file as it is.
	Keep bool `json:"keep,omitzero"`
}

func (d *Nouns) identify() (int, string) { return 3, d.ID }

func (d *Nouns) check(c *Checker) {
	decodeGrants[Nouns](c, "", &d.Grants)
	if d.Level == 0 {
		d.checkV0(c)
	} else {
		c.head(d.PBP, d.Level, 3)
	}
	c.ID(d.ID)
	if d.Workspace != "" {
		c.Add("/workspace", CheckPath(d.Workspace))
	}
	d.Grants.check(c, "")
	c.fragments("/with", d.With, 3)
	c.ceilings("/layers", d.Layers)
}

// Parts yields the document's own grants and layers, and then each fragment, with its pointer.
func (d *Nouns) Parts() iter.Seq2[string, Fragment] {
	return func(yield func(string, Fragment) bool) {
		more := yield("", Fragment{Grants: d.Grants, Layers: d.Layers})
		for i := 0; more && i < len(d.With); i++ {
			more = yield(Index("/with", i), d.With[i])
		}
	}
}

const notV0 = `is not a key of v0; add "level": 3`

// checkV0 refuses what level 3 adds to v0.
func (d *Nouns) checkV0(c *Checker) {
	c.Require(d.PBP == Version, "/pbp", "must be 1")
	onlyKeys(c, "", *d, notV0, "pbp", "id", "layer", "notes", "files", "network", "process")
	onlyKeys(c, "/files", d.Files, notV0, "read", "write", "exec")
	onlyKeys(c, "/process", d.Process, notV0, "no_new_privs", "max_memory_mb", "max_pids")
	if d.Network != nil {
		onlyKeys(c, "/network", *d.Network, notV0, "connect_tcp_ports")
		c.Require(d.Network.None || d.Network.ConnectTCPPorts != nil, "/network", `must be "none" or have connect_tcp_ports`)
	}
	Each(c, "/files/read", d.Files.Read, CheckAbsolute)
	Each(c, "/files/write", d.Files.Write, CheckAbsolute)
	Each(c, "/files/exec", d.Files.Exec, CheckAbsolute)
}

// checkV0Text refuses the keys of level 3 that checkV0 cannot see: those written
// as "" or false.
func checkV0Text(canonical []byte) error {
	var written struct {
		Workspace *string `json:"workspace"`
		Files     struct {
			Keys Keys `json:",embed"`
		} `json:"files"`
	}
	var c Checker
	c.Add("", json.Unmarshal(canonical, &written))
	onlyKeys(&c, "", written, notV0, "files")
	onlyKeys(&c, "/files", written.Files, notV0, "read", "write", "exec")
	return c.err
}

// onlyKeys refuses every key of the struct s that is set and not allowed.
func onlyKeys[T any](c *Checker, at string, s T, reason string, allowed ...string) {
	for _, key := range usedKeys(reflect.ValueOf(s)) {
		c.Require(slices.Contains(allowed, key), at+"/"+key, reason)
	}
}

// usedKeys returns the JSON keys of a struct's fields that are not zero.
func usedKeys(value reflect.Value) (keys []string) {
	for i := range value.NumField() {
		if value.Field(i).IsZero() {
			continue
		}
		field := value.Type().Field(i)
		if ofDoors, ok := reflect.TypeAssert[Keys](value.Field(i)); ok {
			keys = append(keys, slices.Sorted(maps.Keys(ofDoors))...)
		} else if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		} else if field.Anonymous {
			keys = append(keys, usedKeys(value.Field(i))...)
		}
	}
	return keys
}

// decodeGrants is [decodeKeys] for the grants within an Owner.
func decodeGrants[Owner any](c *Checker, at string, g *Grants) {
	decodeKeys[Owner](c, at, &g.Keys)
	decodeKeys[Files](c, at+"/files", &g.Files.Keys)
	if g.Network != nil {
		decodeKeys[Network](c, at+"/network", &g.Network.Keys)
	}
}

func (g *Grants) check(c *Checker, at string) {
	g.Files.check(c, at+"/files")
	if g.Network != nil {
		g.Network.check(c, at+"/network")
	}
	p := g.Process
	c.Require(p.NoNewPrivs == nil || *p.NoNewPrivs, at+"/process/no_new_privs", "can only be true")
	c.Limit(at+"/process/max_memory_mb", p.MaxMemoryMB)
	c.Limit(at+"/process/max_pids", p.MaxPids)
	c.Limit(at+"/process/max_seconds", p.MaxSeconds)
	Each(c, at+"/env", g.Env, CheckEnv)
	Each(c, at+"/secrets", g.Secrets, c.secret)
	g.Home.check(c, at+"/home")
	c.keys(at, g.Keys, InGrants)
}

func (h *Home) check(c *Checker, at string) {
	if h == nil {
		return
	}
	if h.Name != "" {
		c.Name(at+"/name", h.Name)
	}
	Each(c, at+"/files", h.Files, func(f HomeFile) error {
		if !strings.HasPrefix(f.Path, "~/") {
			return fmt.Errorf(`the path %q must start with "~/"`, Clip(f.Path))
		}
		return CheckPath(f.Path)
	})
}

// CheckEnv refuses what cannot be an entry of "env".
func CheckEnv(entry string) error {
	name, value, set := strings.Cut(entry, "=")
	if !set {
		name = strings.TrimSuffix(name, "*")
	}
	if !ConsistsOf(name, "_.-") || strings.ContainsRune(value, 0) {
		return fmt.Errorf("%q is not NAME, PREFIX* or NAME=VALUE", Clip(name))
	}
	return nil
}

func (c *Checker) secret(entry string) error {
	name, site, bound := strings.Cut(entry, "@")
	if CheckSecretName(name) != nil {
		// The entry is not quoted: it may be the secret itself, put here by mistake.
		return fmt.Errorf("a secret is written as NAME or NAME@SITE, never as its value")
	}
	if bound {
		return c.Site(site)
	}
	return nil
}
