// Sharness-ai-db-sqlite is the db door over an SQLite file.
package main

import "github.com/sharness-ai/sharness-go/packages/db/sqlite"

func main() { sqlite.Door().Main() }
