package main

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
)

func TestSyncWritesIndirectSiblings(t *testing.T) {
	c := newCheckout(t, tree{}.
		with("packages/policy").
		with("packages/fs", "@/packages/policy").
		with("packages/fs/disk", "@/packages/fs"))
	c.fails("go.work: is out of date", "check")
	c.fails("packages/fs/disk/go.mod: is out of date", "check")
	c.passes("sync")
	c.passes("check")

	for name, want := range (tree{
		"go.work": "go 1.26.0\n\nuse (\n\t./packages/fs\n\t./packages/fs/disk\n\t./packages/policy\n)\n",
		"packages/fs/disk/go.mod": "module @/packages/fs/disk\n\ngo 1.26.0\n\n" +
			"require @/packages/fs v0.0.0\n\nrequire @/packages/policy v0.0.0 // indirect\n\n" +
			"replace (\n\t@/packages/fs => ..\n\t@/packages/policy => ../../policy\n)\n",
	}) {
		if got := c.read(name); got != want {
			t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
		}
	}

	c.write(tree{"packages/fs/p.go": "package p\n"})
	c.passes("sync")
	if got := c.read("packages/fs/disk/go.mod"); strings.Contains(got, "policy") {
		t.Errorf("a sibling that nothing imports remains:\n%s", got)
	}
}

func TestSyncWithModulesThatRequireEachOther(t *testing.T) {
	files := tree{}.with("packages/fs").with("packages/fs/disk", "@/packages/fs")
	files["packages/fs/p_test.go"] = "package p_test\nimport _ \"@/packages/fs/disk\"\n"
	files["packages/fs/REALITY.md"] += "packages/fs/disk"
	c := newCheckout(t, files)
	c.passes("sync")
	c.passes("check")
}

func TestSyncOnlyTheNamedModules(t *testing.T) {
	c := newCheckout(t, tree{}.with("packages/policy").with("packages/door", "@/packages/policy").with("packages/sandbox", "@/packages/policy"))
	c.write(tree{"packages/sandbox/half.go": "packa"})
	before := c.read("packages/sandbox/go.mod")
	c.passes("sync", "packages/door")
	c.passes("check", "packages/door")
	if c.read("packages/sandbox/go.mod") != before {
		t.Error("a module that was not named was rewritten")
	}
}

// publish serves example.com/lib from a folder, as a module proxy.
func publish(c checkout, versions ...string) {
	const gomod = "module example.com/lib\n"
	for _, version := range versions {
		var archive strings.Builder
		w := zip.NewWriter(&archive)
		for name, text := range (tree{"go.mod": gomod, "lib.go": "package lib\n"}) {
			f, err := w.Create("example.com/lib@" + version + "/" + name)
			if err != nil {
				c.Fatal(err)
			}
			fmt.Fprint(f, text)
		}
		w.Close()
		at := ".proxy/example.com/lib/@v/"
		c.write(tree{
			at + "list": strings.Join(versions, "\n"), at + version + ".info": `{"Version":"` + version + `"}`,
			at + version + ".mod": gomod, at + version + ".zip": archive.String(),
		})
	}
	c.Setenv("GOPROXY", "file://"+c.root+"/.proxy")
	c.Setenv("GOSUMDB", "off")
	c.Setenv("GOMODCACHE", c.TempDir())
	c.Setenv("GOFLAGS", "-modcacherw")
}

func TestOneVersionOfEachDependency(t *testing.T) {
	files := tree{}.with("packages/policy", "example.com/lib").with("packages/door", "example.com/lib").with("packages/sandbox", "example.com/lib")
	files["packages/policy/go.mod"] += "require example.com/lib v1.9.0\n"
	files["packages/door/go.mod"] += "require example.com/lib v1.10.0\n"
	c := newCheckout(t, files)
	publish(c, "v1.9.0", "v1.10.0", "v1.11.0")
	c.fails("packages/policy/go.mod: is out of date", "check")
	c.passes("sync")
	c.passes("check")
	for _, name := range []string{"policy", "door", "sandbox"} {
		if got := c.read("packages/" + name + "/go.mod"); !strings.Contains(got, "example.com/lib v1.10.0") {
			t.Errorf("%s has\n%s", name, got)
		}
	}
	c.write(tree{"packages/door/go.sum": ""})
	c.fails("packages/door/go.sum: is out of date", "check")
}

func TestCatalogue(t *testing.T) {
	c := newCheckout(t, tree{}.with("packages/fs").with("packages/fs/disk/twin").with("packages/fs/disk"))
	c.write(tree{"packages/fs/rules/rules.go": "package fsrules\n", "packages/fs/REALITY.md": c.read("packages/fs/REALITY.md") + "rules/rules.go"})
	c.passes("sync")
	c.passes("check")
	hashes := fmt.Sprintf(`"accepts":"sha256:%x","emits":"sha256:%x"`, sha256.Sum256([]byte(`{"a":1,"b":2}`)), sha256.Sum256([]byte("{}")))
	want := `[` +
		`{"name":"sharness.fs.disk","exec":"sharness-ai-fs-disk",` + hashes + `,"mode":"live"},` +
		`{"name":"sharness.fs.disk.twin","exec":"sharness-ai-fs-disk-twin",` + hashes + `,"mode":"twin"}]`
	if got := strings.Join(strings.Fields(c.read("packages/fs/rules/targets.json")), ""); got != want {
		t.Errorf("the catalogue is\n%s\nwant\n%s", got, want)
	}

	c.write(tree{"packages/fs/disk/EMITS.json": "{\n}"})
	c.passes("check")
	c.write(tree{"packages/fs/disk/EMITS.json": `{"more":true}`})
	c.fails("targets.json: is out of date", "check")
	c.write(tree{"packages/fs/disk/EMITS.json": `{"n":1.5}`})
	c.fails("packages/fs/disk/EMITS.json: line 1", "sync")
}
