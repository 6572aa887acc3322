package policy

import (
	"fmt"
	"path"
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
	Model   *Model   `json:"model,omitzero"`
	// Database gives the app the db door.
	Database *Database `json:"database,omitzero"`
	// Commands gives the app the bash door.
	Commands *Commands `json:"commands,omitzero"`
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

func (d *Nouns) check(c *checker) {
	if d.Level == 0 {
		d.checkV0(c)
	} else {
		c.head(d.PBP, d.Level, 3)
	}
	c.id(d.ID)
	if d.Workspace != "" {
		c.add("/workspace", checkPath(d.Workspace))
	}
	d.Grants.check(c, "")
	c.fragments(d.With, 3)
	c.ceilings("/layers", d.Layers)
}

// CheckLabel refuses a "layer" that names a file: the key is a label, and applies nothing. It is
// no part of the document's own check, since a saved chain keeps the rows that it has.
func (d *Nouns) CheckLabel() error {
	if ext := strings.ToLower(path.Ext(d.Layer)); ext == ".yaml" || ext == ".yml" || ext == ".json" || strings.IndexAny(d.Layer, "/.~") == 0 {
		return Errorf("/layer", `is only a label, and would not apply %q; give that file to --layer, or put its keys under "layers"`, clip(d.Layer))
	}
	return nil
}

const notV0 = `is not a key of v0; add "level": 3`

// checkV0 refuses what level 3 adds to v0.
func (d *Nouns) checkV0(c *checker) {
	c.require(d.PBP == Version, "/pbp", "must be 1")
	onlyKeys(c, "", *d, notV0, "pbp", "id", "layer", "notes", "files", "network", "process")
	onlyKeys(c, "/files", d.Files, notV0, "read", "write", "exec")
	onlyKeys(c, "/process", d.Process, notV0, "no_new_privs", "max_memory_mb", "max_pids")
	if d.Network != nil {
		onlyKeys(c, "/network", *d.Network, notV0, "connect_tcp_ports")
		c.require(d.Network.None || d.Network.ConnectTCPPorts != nil, "/network", `must be "none" or have connect_tcp_ports`)
	}
	each(c, "/files/read", d.Files.Read, checkAbsolute)
	each(c, "/files/write", d.Files.Write, checkAbsolute)
	each(c, "/files/exec", d.Files.Exec, checkAbsolute)
}

// checkV0Text refuses the keys of level 3 that checkV0 cannot see: those written
// as "" or false.
func checkV0Text(canonical []byte) error {
	var keys struct {
		Workspace *string `json:"workspace"`
		Files     struct {
			ExecReadable *bool   `json:"exec_readable"`
			Target       *string `json:"target"`
		} `json:"files"`
	}
	var c checker
	c.add("", json.Unmarshal(canonical, &keys))
	onlyKeys(&c, "", keys, notV0, "files")
	onlyKeys(&c, "/files", keys.Files, notV0)
	return c.err
}

// onlyKeys refuses every key of the struct s that is set and not allowed.
func onlyKeys[T any](c *checker, at string, s T, reason string, allowed ...string) {
	for _, key := range usedKeys(reflect.ValueOf(s)) {
		c.require(slices.Contains(allowed, key), at+"/"+key, reason)
	}
}

// usedKeys returns the JSON keys of a struct's fields that are not zero.
func usedKeys(value reflect.Value) (keys []string) {
	for i := range value.NumField() {
		if value.Field(i).IsZero() {
			continue
		}
		field := value.Type().Field(i)
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		} else if field.Anonymous {
			keys = append(keys, usedKeys(value.Field(i))...)
		}
	}
	return keys
}

func (g *Grants) check(c *checker, at string) {
	g.Files.check(c, at+"/files")
	if g.Network != nil {
		g.Network.check(c, at+"/network")
	}
	p := g.Process
	c.require(p.NoNewPrivs == nil || *p.NoNewPrivs, at+"/process/no_new_privs", "can only be true")
	c.limit(at+"/process/max_memory_mb", p.MaxMemoryMB)
	c.limit(at+"/process/max_pids", p.MaxPids)
	c.limit(at+"/process/max_seconds", p.MaxSeconds)
	each(c, at+"/env", g.Env, checkEnv)
	each(c, at+"/secrets", g.Secrets, checkSecret)
	g.Commands.check(c, at+"/commands")
	g.Home.check(c, at+"/home")
	g.Model.check(c, at+"/model")
	g.Database.check(c, at+"/database")
}

func (h *Home) check(c *checker, at string) {
	if h == nil {
		return
	}
	if h.Name != "" {
		c.name(at+"/name", h.Name)
	}
	each(c, at+"/files", h.Files, func(f HomeFile) error {
		if !strings.HasPrefix(f.Path, "~/") {
			return fmt.Errorf(`the path %q must start with "~/"`, clip(f.Path))
		}
		return checkPath(f.Path)
	})
}

func checkEnv(entry string) error {
	name, value, set := strings.Cut(entry, "=")
	if !set {
		name = strings.TrimSuffix(name, "*")
	}
	if !consistsOf(name, "_.-") || strings.ContainsRune(value, 0) {
		return fmt.Errorf("%q is not NAME, PREFIX* or NAME=VALUE", clip(name))
	}
	return nil
}

func checkSecret(entry string) error {
	name, site, bound := strings.Cut(entry, "@")
	if CheckSecretName(name) != nil {
		// The entry is not quoted: it may be the secret itself, put here by mistake.
		return fmt.Errorf("a secret is written as NAME or NAME@SITE, never as its value")
	}
	if bound {
		return checkSite(site)
	}
	return nil
}
