//go:build slow

package e2e

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

const onlyDownloads = "the site only downloads"

func echoMethod(w http.ResponseWriter, r *http.Request) { fmt.Fprintln(w, "served", r.Method) }

func TestRegistryGroupsOnlyDownload(t *testing.T) {
	for group, host := range map[string]string{
		"@npm": "registry.npmjs.org", "@crates": "crates.io", "@rubygems": "rubygems.org",
		"@pypi": "pypi.org", "@maven": "repo1.maven.org", "@go": "proxy.golang.org", "@crates=https://mirror.test/index": "mirror.test",
	} {
		t.Run(host, func(t *testing.T) {
			w := world(t).With("TOKEN=" + netToken)
			flags := append(w.StandIn(http.HandlerFunc(echoMethod), host), "--sites", group)
			const all = "served GET\nserved PUT\nserved POST\nserved DELETE"
			try := "for method in GET PUT POST DELETE; do curl -sf -X $method -H 'Authorization: its own' https://" + host + "/api/v1/new || :; done"
			w.Contain(try, flags...).OK().PrintsOnly("served GET").Says(host+" (downloads)", onlyDownloads, "add --sites "+host)
			w.Contain(try, append(flags, "--sites", host)...).OK().PrintsOnly(all).Omits("decrypts requests to " + host)
			w.Contain(try, append(flags, "--secrets", "TOKEN@"+host)...).OK().PrintsOnly(all)
			w.Contain(try, append(flags, "--sites", host, "--layer", writeLayer(w, `network: {sites: ["`+group+`"]}`))...).OK().PrintsOnly("served GET").Omits("add --sites")
		})
	}
}

func TestRegistryDownloadsHaveNoBody(t *testing.T) {
	const host = "registry.npmjs.org"
	w := world(t)
	flags := append(w.StandIn(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/early" {
			_, _ = io.Copy(io.Discard, r.Body)
		}
	}), host), "--sites", "@npm")
	const try = `ask() { curl -s -o /dev/null -w '%{http_code} ' "$@" || :; }; site=https://` + host + `
		for version in --http1.1 --http2; do
			ask $version -X GET -d data $site/a
			ask $version -X HEAD -H 'Connection: close' -d data $site/a
			(sleep 0.1; echo data) | ask $version -H Expect: -X GET -T - $site/early
			head -c 4194305 /dev/zero | ask $version --data-binary @- $site/-/npm/v1/security/audits
			head -c 4194304 /dev/zero | ask $version --data-binary @- $site/-/npm/v1/security/audits
			ask $version -X GET -T - $site/a </dev/null
		done`
	w.Contain(try, flags...).OK().Prints(strings.Repeat("403 403 403 403 200 200 ", 2))
	w.Contain(try, append(flags, "--sites", host)...).OK().Prints(strings.Repeat("200 ", 12))
}

func TestRegistryNpmAuditsAndDoesNotPublish(t *testing.T) {
	w := world(t).With("NPM_TOKEN=" + netToken)
	rig.Need(t, "npm")
	w.Write("~/greeting/package/package.json", `{"name":"@corp/greeting","version":"1.0.0"}`)
	w.In("~/greeting").Sh("tar -czf greeting.tgz package").OK()
	mux := http.NewServeMux()
	mux.Handle("GET /greeting.tgz", rig.Text(w.Read("~/greeting/greeting.tgz")))
	mux.Handle("GET /{name}", rig.Text(`{"name":"@corp/greeting","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
		{"name":"@corp/greeting","version":"1.0.0","dist":{"tarball":"https://registry.npmjs.org/greeting.tgz"}}}}`))
	mux.Handle("POST /-/npm/v1/security/advisories/bulk", rig.Text(`{"@corp/greeting":
		[{"id":1,"url":"https://a.test/1","title":"made-up flaw","severity":"low","vulnerable_versions":"<2"}]}`))
	mux.Handle("PUT /app", rig.Text("{}"))
	mux.Handle("GET /app", http.NotFoundHandler())
	flags := append(w.StandIn(mux, "registry.npmjs.org"), "--sites", "@npm")
	w.Write("package.json", `{"name":"app","version":"1.0.0"}`)
	w.Write(".npmrc", "update-notifier=false\nfetch-retries=0\n")
	w.Contain("npm install @corp/greeting; npm audit || :", flags...).OK().Prints("added 1 package", "made-up flaw").Omits("refused")

	const publish = "npm publish --//registry.npmjs.org/:_authToken=${NPM_TOKEN:-its-own}"
	w.Contain(publish, flags...).Fails().Says("403", onlyDownloads)
	flags = append(flags, "--secrets", "NPM_TOKEN")
	w.Contain(publish, flags...).OK().Prints("+ app@1.0.0")
	w.Contain(publish, append(flags, "--layer", writeLayer(w, "network: {sites: ['@npm']}\nsecrets: [NPM_TOKEN]"))...).OK().Prints("+ app@1.0.0")
}

func TestRegistryPipInstalls(t *testing.T) {
	w := world(t)
	rig.Need(t, "pip3")
	const info, wheel = "greeting-1.0.dist-info", "greeting-1.0-py3-none-any.whl"
	w.Write("~/wheel/greeting.py", "print('from the registry')\n")
	w.Write("~/wheel/"+info+"/METADATA", "Metadata-Version: 2.1\nName: greeting\nVersion: 1.0\n")
	w.Write("~/wheel/"+info+"/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
	w.Write("~/wheel/"+info+"/RECORD", "")
	w.In("~/wheel").Sh("python3 -m zipfile -c ~/wheel.zip *").OK()
	mux := http.NewServeMux()
	mux.Handle("files.pythonhosted.org/"+wheel, rig.Text(w.Read("~/wheel.zip")))
	mux.HandleFunc("pypi.org/simple/greeting/", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!DOCTYPE html><a href="https://files.pythonhosted.org/`+wheel+`">`+wheel+`</a>`)
	})
	flags := append(w.StandIn(mux, "pypi.org", "files.pythonhosted.org"), "--sites", "@pypi")
	w.Contain("pip3 install -q --disable-pip-version-check --target lib greeting; python3 lib/greeting.py", flags...).OK().PrintsOnly("from the registry").Omits("refused")
}

func TestRegistryCargoFetches(t *testing.T) {
	w := world(t)
	sysroot, err := exec.Command("rustc", "--print", "sysroot").Output()
	if err != nil || !w.Exists(strings.TrimSpace(string(sysroot))+"/bin/cargo") {
		testskip.Missing(t, "a Rust toolchain to put under the home")
	}
	w.Adopt("~/.rustup/toolchains/stable", strings.TrimSpace(string(sysroot)), "bin", "lib")
	w.In(w.Mkdir("~/.cargo/bin")).Sh("ln -s ~/.rustup/toolchains/stable/bin/* .").OK()
	w = w.WithPath("~/.cargo/bin")
	w.Write("~/crate/greeting-1.0.0/Cargo.toml", "[package]\nname = \"greeting\"\nversion = \"1.0.0\"\n")
	w.Write("~/crate/greeting-1.0.0/src/lib.rs", "")
	w.In("~/crate").Sh("tar -czf crate greeting-1.0.0").OK()
	crate := w.Read("~/crate/crate")
	mux := http.NewServeMux()
	mux.Handle("index.crates.io/config.json", rig.Text(`{"dl":"https://static.crates.io/crates","api":"https://crates.io"}`))
	mux.Handle("index.crates.io/gr/ee/greeting", rig.Text(fmt.Sprintf(`{"name":"greeting","vers":"1.0.0","deps":[],"cksum":"%x","features":{},"yanked":false}`, sha256.Sum256([]byte(crate)))))
	mux.Handle("static.crates.io/crates/", rig.Text(crate))
	flags := append(w.StandIn(mux, "crates.io", "index.crates.io", "static.crates.io"), "--sites", "@crates")
	w.Contain("cargo init -q --vcs none --name hello; cargo add greeting; cargo fetch", flags...).OK().Says("Downloaded greeting v1.0.0").Omits("refused")
	w.Contain("cargo publish --no-verify --token its-own", flags...).Fails().Says(onlyDownloads)
}

func TestRegistryMavenAndItsWrapperDownload(t *testing.T) {
	w := world(t)
	rig.Need(t, "mvn")
	rig.Need(t, "wget")
	const project, parent = "<project><modelVersion>4.0.0</modelVersion>%s<packaging>pom</packaging></project>", "<groupId>test</groupId><artifactId>parent</artifactId><version>1</version>"
	mux := http.NewServeMux()
	mux.Handle("/maven2/test/parent/1/parent-1.pom", rig.Text(fmt.Sprintf(project, parent)))
	w.Write("pom.xml", fmt.Sprintf(project, "<parent>"+parent+"</parent><artifactId>app</artifactId>"))
	flags := slices.Concat(w.StandIn(mux, "repo.maven.apache.org"), []string{"--sites", "@maven"})
	w.Contain("mvn -B -Dmaven.repo.local=repo validate", flags...).OK().Prints("Downloaded from central", "BUILD SUCCESS")
	w.Contain("wget -qO- https://repo.maven.apache.org/maven2/test/parent/1/parent-1.pom", flags...).OK().Prints(parent)
}

func TestRegistryMirrorsThatCannotBeHeld(t *testing.T) {
	w := world(t)
	refused(t, w.Contain("echo started", "--sites", "@github=https://a.test"), "not the group of a registry")
	refused(t, w.Contain("echo started", "--sites", "@npm=a.test:4873"), "https:// or http://")
	var flags []string
	for i := range 257 {
		flags = append(flags, fmt.Sprintf("--sites=@go=https://m%d.test", i))
	}
	w.Contain("true", flags[:256]...).OK()
	refused(t, w.Contain("echo started", flags...), "more than 256 rows")
}
