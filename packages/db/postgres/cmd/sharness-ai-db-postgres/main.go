// Sharness-ai-db-postgres is the db door over a PostgreSQL server.
package main

import "github.com/sharness-ai/sharness-go/packages/db/postgres"

func main() { postgres.Door().Main() }
