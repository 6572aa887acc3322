package main

import (
	"strings"
	"testing"
)

// judge adds one file to a checkout that has every kind of module, and wants a problem with this text, or none.
func judge(t *testing.T, file, code, want string) {
	t.Run(file+" "+code, func(t *testing.T) {
		files := tree{file: code}.with("cmd/sharness-ai")
		for _, name := range strings.Fields("policy door sandbox chain launcher workspace standard level/l0 level/l1 level/l3 level/l4 fs fs/disk net kms bash") {
			files.with("packages/" + name)
		}
		r, err := load(newCheckout(t, files).root)
		if err != nil {
			t.Fatal(err)
		}
		got := strings.Join(append(r.checkImports(r.owner(file)), r.checkDoorNames(r.owner(file))...), "\n")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestForbiddenImports(t *testing.T) {
	for _, tt := range []struct{ file, imported, want string }{
		{"packages/policy/x.go", "@/packages/door", "policy imports no sibling"},
		{"packages/policy/x.go", "@/packages/policy/internal/y", ""},
		{"packages/door/x.go", "@/packages/fs", "the kit imports only"},
		{"packages/door/x.go", "@/packages/sandbox", "the kit imports only"},
		{"packages/sandbox/x.go", "@/packages/door", "knows no door"},
		{"packages/sandbox/x.go", "@/packages/net", "knows no door"},
		{"packages/sandbox/x.go", "@/packages/policy", ""},
		{"packages/chain/x.go", "@/packages/sandbox", "the chain imports only"},
		{"packages/chain/x.go", "@/packages/level/l3", ""},
		{"packages/launcher/x.go", "@/packages/fs/disk", "the launcher imports no door"},
		{"packages/launcher/x.go", "@/packages/workspace", "no workspace"},
		{"packages/launcher/x_test.go", "@/packages/fs/disk", ""},
		{"packages/launcher/x.go", "@/packages/door", ""},
		{"packages/workspace/x.go", "@/packages/launcher", "knows no launch"},
		{"packages/level/l0/x.go", "@/packages/bash", "level 0 measures"},
		{"packages/level/l0/x.go", "@/packages/launcher", ""},
		{"packages/level/l1/x.go", "@/packages/fs/rules", "level 1 translates"},
		{"packages/level/l3/x.go", "@/packages/fs/rules", "a compiler imports only"},
		{"packages/level/l3/x.go", "@/packages/launcher", "a compiler imports only"},
		{"packages/level/l4/x.go", "@/packages/level/l3", "a compiler imports only"},

		{"cmd/sharness-ai/internal/verb/x.go", "@/packages/standard", "only mains and tests"},
		{"cmd/sharness-ai/main.go", "@/packages/standard", ""},
		{"packages/level/l3/x.go", "@/packages/standard", "only mains and tests"},
		{"packages/level/l3/cmd/y/main.go", "@/packages/standard", ""},
		{"packages/level/l0/cmd/y/main.go", "@/packages/workspace", ""},
		{"packages/level/l0/x.go", "@/packages/workspace", "level 0 measures"},
		{"packages/chain/x_test.go", "@/packages/standard", ""},
		{"packages/fs/cmd/y/main.go", "@/packages/standard", "installs alone"},
		{"packages/standard/x.go", "@/packages/fs", "links no server"},
		{"packages/standard/x.go", "@/packages/fs/host", ""},
		{"cmd/sharness-ai/internal/verb/bundle.go", "@/packages/fs", "only bundle.go"},
		{"cmd/sharness-ai/bundle.go", "@/packages/fs", ""},

		{"packages/level/l3/x.go", "os/exec", "pure"},
		{"packages/level/l3/x.go", "time", "pure"},
		{"packages/level/l3/x.go", "math/rand/v2", "pure"},
		{"packages/level/l3/x.go", "net", "pure"},
		{"packages/level/l3/x.go", "net/netip", ""},
		{"packages/level/l0/x.go", "os", ""},
		{"packages/fs/rules/x.go", "os", "rules are pure"},
		{"packages/fs/rules/x.go", "@/packages/fs/host", "rules are pure"},
		{"packages/fs/rules/x.go", "@/packages/fs/rules/y", ""},
		{"packages/fs/host/x.go", "os", ""},

		{"packages/fs/disk/x.go", "@/packages/net", "over an edge"},
		{"packages/fs/host/x.go", "@/packages/launcher", "a door imports only"},
		{"packages/fs/disk/x.go", "@/packages/fs", ""},
	} {
		name := "p"
		if strings.HasSuffix(tt.file, "/main.go") {
			name = "main"
		}
		judge(t, tt.file, "package "+name+`; import _ "`+tt.imported+`"`, tt.want)
	}
}

func TestPureCodeMayParseAddressesAndDurations(t *testing.T) {
	judge(t, "packages/fs/rules/x.go", `package p; import "net"; var _ = net.JoinHostPort`, "")
	judge(t, "packages/fs/rules/x.go", `package p; import "time"; var _ time.Duration; var _ = time.Now`, "rules are pure")
	judge(t, "packages/fs/rules/x.go", `package p; import n "net"; var _ = n.Dial`, "rules are pure")
}

func TestSharedModulesNameNoDoor(t *testing.T) {
	for _, code := range []string{
		`const x = "sharness.fs.disk"`, `const x = "sharness-ai-kms"`, `const x = "net"`, "const x = `fs/disk`", `const x = "ask the bash door"`,
		`const RoleKMS = 1`, `var x = y.kmsKey`, `func toKMSKey() {}`, `type netDoor int`,
	} {
		judge(t, "packages/policy/x.go", "package p; "+code, "names a door")
	}
	for _, role := range strings.Fields("door sandbox chain launcher workspace level/l0 level/l3") {
		judge(t, "packages/"+role+"/x.go", `package p; const x = "kms"`, "x.go:1: \"kms\" names a door")
	}
	for _, code := range []string{
		`import "net"; var x net.IP`, `const fsType = "/proc/sys/net"`, `const x = "sharness.network"`, `// the kms`, `const x = "bash" // the shell, not the door`,
	} {
		judge(t, "packages/policy/x.go", "package p; "+code, "")
	}
	judge(t, "packages/policy/x_test.go", `package p; const x = "kms"`, "")
	judge(t, "packages/fs/x.go", `package p; const x = "sharness.fs"`, "")
}
