package chain

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/standard"
)

var newRelease = flag.String("release", "", "keep today's built-in data, and chains saved with it, under this number")

// stored are the documents whose chains each release keeps in testdata.
var stored = map[string]string{
	"coding-agent": `{"pbp":1,"level":5,"contain":{"agent":"claude","workspace":".","sites":["@github"],"secrets":["GH_TOKEN"]},
		"with":[{"level":3,"layers":[{"name":"org","network":{"sites":["github.com","api.anthropic.com"]}}]}]}`,
	"orchestrator": `{"pbp":1,"level":5,"contain":{"agent":"codex","workspace":".","profile":"orchestrator","model":"m"},
		"with":[{"level":3,"files":{"guard":[{"path":"./log","append_only":true}]}}]}`,
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func compileWith(t *testing.T, builtins policy.Builtins, text string) Chain {
	t.Helper()
	return must[Chain](t)(Options{release: builtins}.Compile(must[*policy.Document](t)(policy.Parse("", []byte(text), doors...))))
}

// writeLines writes one compact entry to a line.
func writeLines(t *testing.T, path, head string, entries []string, tail string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(head+"\n"+strings.Join(entries, ",\n")+"\n"+tail+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func writeChain(t *testing.T, path string, c Chain) string {
	t.Helper()
	var links []string
	for _, doc := range c {
		links = append(links, string(must[[]byte](t)(json.Marshal(doc.Link()))))
	}
	return writeLines(t, path, `{"levels":[`, links, "]}")
}

func keepRelease(t *testing.T, name string) {
	var files []string
	for file, text := range must[policy.Builtins](t)(currentBuiltins(doors)) {
		files = append(files, `"`+file+`":`+string(must[[]byte](t)(json.Marshal(text))))
	}
	slices.Sort(files)
	writeLines(t, "releases/"+name+".json", `{"pbp":1,"stock":{`, files, "}}")
	for profile, text := range stored {
		writeChain(t, "testdata/"+name+"-"+profile+".json", compileWith(t, nil, text))
	}
}

// These files never change. If a change to a compiler's code fails this test, it
// would refuse the chains that people have saved.
func TestTheChainsOfEveryReleaseOpen(t *testing.T) {
	if *newRelease != "" {
		keepRelease(t, *newRelease)
		return
	}
	for _, r := range must[[]release](t)(readReleases()) {
		files := must[[]string](t)(filepath.Glob("testdata/" + r.name + "-*.json"))
		if len(files) == 0 {
			t.Errorf("release %s has no stored chain", r.name)
		}
		for _, file := range files {
			saved, _, err := ReadFile(file, doors...)
			if err != nil {
				t.Fatal(err)
			}
			o := recorded(saved)
			o.release = r.Builtins
			if err := o.gives(saved); err != nil {
				t.Errorf("%s, with its release's data: %v", file, err)
			}
			if c := must[Chain](t)(Load(file, doors...)); c[2].Hash() != saved[2].Hash() {
				t.Errorf("%s opens with another level 3", file)
			}
		}
	}
}

func TestAChainOutlivesTheDataThatItWasCompiledWith(t *testing.T) {
	targets := must[[]policy.Target](t)(vocabulary.Targets(doors))
	net := targets[slices.IndexFunc(targets, func(d policy.Target) bool { return d.Name == "sharness.net.direct" })]
	oldContract := "sha256:" + strings.Repeat("0", 64)
	for file, change := range map[string][2]string{
		"profiles/coding-agent.json": {`"/usr"`, `"/usr","/was-granted"`},
		"presets/claude.json":        {`"api.anthropic.com"`, `"api.anthropic.com","old.test"`},
		"groups.json":                {`"github.com:22"`, `"old.test"`},
		"secrets.json":               {`"uploads.github.com"`, `"codeload.github.com"`},
		"catalogue.json":             {string(net.Accepts), oldContract},
	} {
		t.Run(file, func(t *testing.T) {
			old := must[policy.Builtins](t)(currentBuiltins(doors))
			old[file] = jsontext.Value(bytes.ReplaceAll(old[file], []byte(change[0]), []byte(change[1])))
			earlier := func() ([]release, error) { return []release{{name: "older", Builtins: old}}, nil }
			text := `{"pbp":1,"level":5,"contain":{"agent":"claude","workspace":".","sites":["@github"],"secrets":["GH_TOKEN"]}}`
			saved, today := compileWith(t, old, text), compileWith(t, nil, text)
			path := writeChain(t, filepath.Join(t.TempDir(), "chain.json"), saved)
			if _, err := Load(path); err == nil {
				t.Fatal("a chain loads that was compiled with data of no release")
			}
			var told string
			c := must[Chain](t)(Options{Tell: func(message string) { told = message }}.load(must[policy.Input](t)(policy.ReadInput(policy.InputPolicy, path)), doors, earlier))
			want := saved
			if file == "catalogue.json" { // the same grants, with the nodes that are installed now
				want = today
			}
			if err := c.matches(want); err != nil || !strings.Contains(told, "release older") {
				t.Errorf("told %q, and %v", told, err)
			}
			wider := compileWith(t, old, strings.Replace(text, `"@github"`, `"@github","more.test"`, 1))
			for i := range saved {
				altered := slices.Clone(saved)
				altered[i] = wider[i]
				if _, err := (Options{}).load(must[policy.Input](t)(policy.ReadInput(policy.InputPolicy, writeChain(t, path, altered))), doors, earlier); err == nil {
					t.Errorf("it loads with level %d altered", 5-i)
				}
			}
		})
	}
}

func TestABucketInAnotherPartitionGetsItsHost(t *testing.T) {
	for region, domain := range map[string]string{
		"eusc-de-east-1": "amazonaws.eu", "us-iso-east-1": "c2s.ic.gov", "us-isob-east-1": "sc2s.sgov.gov",
		"us-isof-south-1": "csp.hci.ic.gov", "eu-isoe-west-1": "cloud.adc-e.uk", "us-gov-west-1": "amazonaws.com",
	} {
		c := compileWith(t, nil, `{"pbp":1,"level":3,"id":"a","files":{"bucket":{"name":"books","region":"`+region+`","read":["/"]}}}`)
		doors := Body[*policy.Manifest](c).Doors
		b, _, err := fsrules.BucketOf(doors[slices.IndexFunc(doors, func(d policy.Door) bool { return d.Name == fsrules.NodeS3 })].Rows)
		if err != nil {
			t.Fatal(err)
		}
		site := must[netsite.Site](t)(b.Site())
		allows := func(d policy.Door) bool {
			return slices.ContainsFunc(d.Rows, func(r policy.Row) bool { return r.Resource == site.Row().Resource })
		}
		if !strings.HasSuffix(site.Host, "s3."+region+"."+domain) || !slices.ContainsFunc(doors, allows) {
			t.Errorf("%s: the fs door asks for %s, under %v", region, site, doors)
		}
	}
}

var doors = standard.Vocabularies()
