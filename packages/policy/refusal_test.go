package policy_test

import (
	"strings"
	"testing"
)

func TestV0Refusals(t *testing.T) {
	mustParse(t, "p.json", `{"pbp":1,"id":"`+strings.Repeat("é", 200)+`"}`)
	refusesEdits(t, "v0.json", []edit{
		{`"pbp": 1`, `"pbp": 2`, "v0.json:2: pbp: must be 1"},
		{`"pbp": 1,`, ``, "v0.json:1: pbp: must be 1"},
		{`"pbp": 1`, `"pbp": "1"`, "pbp: must be an integer"},
		{`"pbp": 1`, `"pbp": 1, "level": 0`, "level: must be 5, 4, 3, 2 or 1"},
		{`"hello"`, `""`, "v0.json:3: id: must be 1 to 200"},
		{`"hello"`, `"` + strings.Repeat("a", 201) + `"`, "id: must be 1 to 200"},
		{`"hello"`, `"a\u0000"`, "NUL"},
		{`"app"`, `7`, "v0.json:4: layer: must be text"},
		{`"files"`, `"file"`, `v0.json:6: file: unknown key "file"; the nearest valid key is "files"`},
		{`"files"`, `"Files"`, `the nearest valid key is "files"`},
		{`"connect_tcp_ports"`, `"ports"`, `v0.json:14: network.ports: unknown key "ports"; the nearest valid key is "connect_tcp_ports"`},
		{`"max_memory_mb"`, `"memory"`, `the nearest valid key is "max_memory_mb"`},
		{`"layer"`, `"id"`, "v0.json:4: id: this key is repeated"},
		{`["/usr/bin"]`, `"/usr/bin"`, "v0.json:12: files.exec: must be a list"},
		{`"/var/log"`, `"var/log"`, "v0.json:10: files.write[1]: the path"},
		{`"/var/log"`, `"~/log"`, "must be absolute"},
		{`"/var/log"`, `"/var/../log"`, `not normalised; write "/log"`},
		{`"/var/log"`, `"/var/\nlog"`, "control character"},
		{`{"connect_tcp_ports": [443]}`, `"all"`, `network: must be "none" or an object`},
		{`{"connect_tcp_ports": [443]}`, `{}`, `must be "none" or have connect_tcp_ports`},
		{`443`, `0`, "0 is not a port"},
		{`443`, `65536`, "65536 is not a port"},
		{`true`, `false`, "no_new_privs: can only be true"},
		{`true`, `1`, "must be true or false"},
		{`64`, `64.0`, "v0.json:15: process.max_memory_mb: 64.0 has a fraction"},
		{`64`, `-1`, "max_memory_mb: must not be negative"},
		{`64`, `null`, "max_memory_mb: has no value"},
		{`8}`, `-8}`, "max_pids: must not be negative"},
	})
}

func TestV0HasNoKeyOfLevel3(t *testing.T) {
	for _, key := range []string{
		`"workspace":"/a"`, `"workspace":""`, `"env":[]`, `"with":[]`, `"home":{}`, `"secrets":["A"]`,
		`"files":{"hide":["/a"]}`, `"files":{"exec_readable":false}`, `"files":{"target":""}`,
		`"network":{"connect_tcp_ports":[],"sites":[]}`, `"process":{"max_seconds":0}`,
	} {
		t.Run(key, func(t *testing.T) {
			mustParse(t, "p.json", `{"pbp":1,"id":"a","level":3,`+key+`}`)
			wantRefusal(t, parseError("p.json", `{"pbp":1,"id":"a",`+key+`}`), `is not a key of v0; add "level": 3`)
		})
	}
}

func TestLevel5Refusals(t *testing.T) {
	refusesEdits(t, "level5.json", []edit{
		{`"level": 5,`, ``, `add "level": 5`},
		{`"level": 5`, `"level": 6`, "not 6"},
		{`"claude"`, `"my agent"`, "contain.agent: must be 1 to 64"},
		{`"claude"`, `"` + strings.Repeat("a", 65) + `"`, "contain.agent: must be 1 to 64"},
		{`"workspace": "/src/app",`, ``, "level5.json:4: contain.workspace: is required"},
		{`"@npm"`, `"@"`, "contain.sites[1]"},
		{`TOKEN@github.com`, `TOKEN@a b`, "contain.secrets[0]"},
		{`"coding-agent"`, `"../x"`, "contain.profile"},
		{`"pids": 64`, `"pids": -1`, "contain.budget.pids"},
		{`{"level": 3,`, `{`, "with[0].level: must be 4, 3, 2 or 1"},
		{`{"level": 3,`, `{"level": 2,`, "with[0].files: belongs in a fragment of level 3"},
		{`{"level": 2,`, `{"level": 3,`, "with[1].rows: belongs in a fragment of level 2"},
		{`~/notes`, `~/../notes`, "level5.json:13: with[0].files.read[0]"},
		{`"device"`, `"mount"`, "with[1].rows[0].op"},
	})
}

func TestLevel4Refusals(t *testing.T) {
	refusesEdits(t, "level4.json", []edit{
		{`"level": 4,`, ``, `add "level": 4`},
		{`"profile": "coding-agent",`, ``, "profile: must be 1 to 64"},
		{`"memory_mb"`, `"memory"`, `the nearest valid key is "memory_mb"`},
		{`"/src/app"`, `"src"`, "blanks.workspace"},
		{`github.com`, `git*.com`, "blanks.sites[0]"},
	})
}

func TestLevel3Refusals(t *testing.T) {
	refusesEdits(t, "level3.json", []edit{
		{`.env*`, `[env`, "is malformed"},
		{`3000`, `70000`, "network.publish[0]"},
		{`"LC_*"`, `"*"`, "env[1]"},
		{`"A=b"`, `"A*=b"`, "env[2]"},
		{`"shared"`, `"a/b"`, "home.name"},
		{`~/.gitconfig`, `/etc/gitconfig`, `must start with "~/"`},
	})
}

func TestLevel2Refusals(t *testing.T) {
	refusesEdits(t, "level2.json", []edit{
		{`"op": "read"`, `"op": "read", "where": {"max_bytes": 1}`, "the kernel holds no subject or where"},
		{`tcp:3000`, `udp:3000`, "app.rows[1].resource"},
		{`"pids": 64`, `"pids": -1`, "app.limits"},
		{`sharness.fs.disk`, `sharness..disk`, "must be a node's name"},
		{`sharness.fs.disk`, `sharness.app`, "a session has one app"},
		{`"sharness-ai-fs-disk"`, `"bin/disk"`, "doors[0].exec"},
		{`"sha256:b`, `"sha256:B`, "doors[0].emits"},
		{`"live"`, `"real"`, "doors[0].mode"},
		{`"/srv", "op": "write"`, `"/srv", "op": "socket"`, "needs[0].op"},
		{`"bash"`, `"a b"`, "rows[0].subject"},
		{`{"const": null}`, `true`, "must be a JSON Schema object"},
		{`"max_bytes": 100`, `"max_bytes": null`, "max_bytes: has no value"},
		{`"last_line": 4`, `"last_line": 1`, "where.section"},
		{`"approval": true, `, ``, `needs "approval": true`},
		{`"min": 1`, `"min": 10`, "min above its max"},
		{`{"max": 3}`, `{"max": -3}`, "where.count"},
		{`"from": "app"`, `"from": "db"`, "edges[0].from"},
		{`"to": "fs/disk"`, `"to": "app"`, "edges[0].to"},
		{`"sha256:a`, `"sha256:c`, "is not what the door at the other end accepts"},
	})
}

func TestLevel1Refusals(t *testing.T) {
	refusesEdits(t, "level1.json", []edit{
		{`"role": "app"`, `"role": "bash"`, "must be the app"},
		{`"role": "net/direct"`, `"role": "net/proxy"`, "needs a door of the same role"},
		{`"bind"`, `"home"`, "a home is mounted at"},
		{`"exec"]`, `"all"]`, "mounts[0].access"},
		{`["base", `, `[`, `must include "base"`},
		{`"private"`, `"host"`, "would be open to the host's network"},
		{`{"kind": "host"}`, `{"kind": "host", "connect_tcp": [443]}`, `needs the kind "ports"`},
		{`"door": "net/direct"`, `"door": "fs/disk"`, "has no edge to its door"},
	})
}
