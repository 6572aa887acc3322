package l5

import "embed"

// Contract holds the level's ACCEPTS.json, EMITS.json and vectors.
//
//go:embed ACCEPTS.json EMITS.json vectors
var Contract embed.FS
