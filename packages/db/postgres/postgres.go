// Package postgres is sharness.db.postgres: the db door over a PostgreSQL server.
//
// In a launch it has no network and no password of its own: it asks the kms for one
// at each connection, and connects through the net door. Serving alone it dials the
// server itself, and takes the password from the variable of the secret's name.
package postgres

import (
	"context"
	"crypto/x509"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	dbdoor "github.com/sharness-ai/sharness-go/packages/db"
	dbhost "github.com/sharness-ai/sharness-go/packages/db/host"
	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	maxConnections = 8
	connectTimeout = 10 * time.Second
)

//go:embed EMITS.json
var emits []byte

// Door returns the node.
func Door() door.Door {
	d := dbdoor.Door("sharness.db.postgres", policy.Live, emits, open)
	d.Settings = []policy.Op{dbrules.OpPostgres}
	return d
}

func open(setup *door.Setup) (dbdoor.Target, error) {
	url, secret := os.Getenv(dbrules.PostgresVariable), ""
	for i, row := range setup.TakeRows(dbrules.OpPostgres) {
		if i > 0 {
			return nil, fmt.Errorf("cannot hold the row %s: the door has one server", row)
		} else if row.Subject != "" || row.Where.Only("secret") != nil {
			return nil, errors.New("the one condition of a postgres row is its secret")
		}
		url, secret = row.Resource, row.Conditions().Secret
	}
	if url == "" {
		return engine{}, nil
	}
	config, err := configure(setup, url, secret)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return engine{pool}, err
}

func configure(setup *door.Setup, url, secret string) (*pgxpool.Config, error) {
	server, err := dbrules.ParsePostgres(url)
	if err != nil {
		return nil, err
	}
	config, err := pgxpool.ParseConfig(withMode(url, server.Mode))
	if err != nil {
		return nil, err
	}
	c := config.ConnConfig
	config.MaxConns, c.ConnectTimeout, c.MaxProtocolMessageBodyLen = maxConnections, connectTimeout, dbdoor.MaxRecord
	c.RuntimeParams["application_name"], c.RuntimeParams["client_encoding"] = "sharness", "UTF8"
	if roots := startup.ReadExtra[dbhost.Config](setup.Extra).Web.Roots; roots != "" && c.TLSConfig != nil {
		c.TLSConfig.RootCAs = x509.NewCertPool()
		c.TLSConfig.RootCAs.AppendCertsFromPEM([]byte(roots))
	}
	if edge := setup.Edges["net"]; edge != nil {
		c.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
		c.DialFunc = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return edge.Tunnel(ctx, server.Site.Row().Resource)
		}
	}
	switch unwrap := setup.Secret; {
	case secret == "":
	case unwrap != nil:
		config.BeforeConnect = func(ctx context.Context, c *pgx.ConnConfig) error {
			password, err := unwrap(ctx, secret)
			defer clear(password)
			c.Password = string(password)
			if err != nil {
				return fmt.Errorf("the kms did not give %s: %s", secret, err.Error()) // not wrapped: it is no verdict on the request
			}
			return nil
		}
	default:
		c.Password = os.Getenv(secret)
		if c.Password == "" {
			return nil, fmt.Errorf("there is no kms, and the variable %s is not set", secret)
		}
	}
	return config, nil
}

// withMode sets the sslmode of a URL that [policy.ParsePostgres] has taken. The other keys stay as they were written.
func withMode(url, mode string) string {
	base, query, _ := strings.Cut(strings.TrimSuffix(url, "#"), "?")
	keys := slices.DeleteFunc(strings.Split(query, "&"), func(key string) bool { return key == "" || strings.HasPrefix(key, "sslmode=") })
	return base + "?" + strings.Join(append(keys, "sslmode="+mode), "&")
}
