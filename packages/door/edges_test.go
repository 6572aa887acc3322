package door_test

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

func TestEdgeMatrix(t *testing.T) {
	text, err := os.ReadFile("../../vectors/edges.json")
	if errors.Is(err, fs.ErrNotExist) {
		testskip.Missing(t, "a checkout of the whole repository")
	}
	var vectors struct {
		Edges  []policy.Edge `json:"edges"`
		Matrix []struct {
			Door    string   `json:"door"`
			Allowed []string `json:"allowed"`
			Refused []string `json:"refused"`
		} `json:"matrix"`
	}
	must(t, errors.Join(err, json.Unmarshal(text, &vectors)))
	roles := slices.Concat(vectors.Matrix[0].Allowed, vectors.Matrix[0].Refused)
	cfg := startup.Config{Session: "matrix", Manifest: policy.Hash("sha256:" + strings.Repeat("0", 64))}
	ids, err := identity.Mint(cfg.Session, cfg.Manifest, roles...)
	must(t, err)

	for _, row := range vectors.Matrix {
		cfg.Role, cfg.Identity, cfg.Peers = row.Door, ids[row.Door], nil
		for _, edge := range vectors.Edges {
			if edge.To == row.Door {
				cfg.Peers = append(cfg.Peers, edge.From)
			}
		}
		link, stop := doortest.Launch(t, echo(), cfg, startup.Events{})
		call := func(from, to string) error {
			client, err := wire.NewClient(ids[from], to, link.Dial)
			must(t, err)
			defer client.Close()
			_, err = client.Hello(t.Context())
			return err
		}
		for _, role := range roles {
			err := call(role, row.Door)
			if slices.Contains(row.Allowed, role) != (err == nil) || slices.Contains(row.Refused, role) != (err != nil) {
				t.Errorf("%s calling %s: %v", role, row.Door, err)
			}
			// The caller checks too: it takes no other door's answer.
			if role != row.Door && call(policy.RoleLauncher, role) == nil {
				t.Errorf("%s passed for %s", row.Door, role)
			}
		}
		must(t, stop())
	}
}
