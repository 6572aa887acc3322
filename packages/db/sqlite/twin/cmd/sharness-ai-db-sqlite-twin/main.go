// Sharness-ai-db-sqlite-twin is the db door over memory.
package main

import "github.com/sharness-ai/sharness-go/packages/db/sqlite/twin"

func main() { twin.Door().Main() }
