//go:build slow

package e2e

import (
	"archive/zip"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// goMirror is a module proxy with one module.
func goMirror() http.Handler {
	const base, goMod = "/example.test/greeting/@v/", "module example.test/greeting\n"
	mux := http.NewServeMux()
	mux.Handle(base+"list", rig.Text("v1.0.0\n"))
	mux.Handle(base+"v1.0.0.info", rig.Text(`{"Version":"v1.0.0"}`))
	mux.Handle(base+"v1.0.0.mod", rig.Text(goMod))
	mux.HandleFunc(base+"v1.0.0.zip", func(w http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(w)
		defer archive.Close()
		for name, text := range map[string]string{"go.mod": goMod, "greeting.go": "package greeting\nconst Text = \"from the mirror\"\n"} {
			if file, err := archive.Create("example.test/greeting@v1.0.0/" + name); err == nil {
				_, _ = io.WriteString(file, text) // go reports a broken archive
			}
		}
	})
	return mux
}

func TestToolchainsGoWithAMirror(t *testing.T) {
	w := world(t)
	rig.Need(t, "go")
	mirror := w.HTTPS("mirror.test", goMirror())
	w.Adopt("~/sdk/go", w.Sh("go env GOROOT").OK().Text(), "VERSION", "go.env", "bin", "pkg", "src", "lib")
	w.Mkdir("~/go/bin")
	w = w.WithPath("~/sdk/go/bin").WithPath("~/.local/bin")
	w.Sh("go env -w GOPROXY=" + mirror.URL + " GONOSUMDB=example.test").OK()
	w.Write("go.mod", "module app\ngo 1.22\n")
	w.Write("main.go", "package main\nimport \"example.test/greeting\"\nfunc main() { println(greeting.Text) }\n")

	pin := []string{"--resolve", "mirror.test=127.0.0.1,proxy.golang.org=127.0.0.1,sum.golang.org=127.0.0.1"}
	w.Contain("GOPROXY="+mirror.URL+" go mod tidy", pin...).Fails().Says("refused mirror.test")
	w.Contain("go env GOROOT; go mod tidy; go build; ./app; go install", append(pin, "--sites", "@go")...).OK().
		PrintsOnly(w.Path("~/sdk/go")).Says("from the mirror").Omits("refused")
	// With no site now, only the caches can supply the module and the compiled runtime.
	w.Contain("rm -f app; go build -v; app").OK().Says("from the mirror").Omits("runtime")
	w.Lacks("~/go/pkg")
	w.Lacks("~/go/bin/app")
}

func TestToolchainsNpmWithAMirror(t *testing.T) {
	w := world(t)
	rig.Need(t, "npm")
	w.Write("~/greeting/package/package.json", `{"name":"greeting","version":"1.0.0","bin":{"greet":"greet.js"}}`)
	w.Write("~/greeting/package/index.js", "module.exports = 'from the mirror'\n")
	w.Program("~/greeting/package/greet.js", "#!/usr/bin/env node\nconsole.log(require('./'))\n")
	w.In("~/greeting").Sh("tar -czf greeting.tgz package").OK()
	mux := http.NewServeMux()
	mux.Handle("/greeting.tgz", rig.Text(w.Read("~/greeting/greeting.tgz")))
	mux.HandleFunc("/greeting", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"name":"greeting","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
			{"name":"greeting","version":"1.0.0","bin":{"greet":"greet.js"},"dist":{"tarball":"https://%s/repo/greeting.tgz"}}}}`, r.Host)
	})
	mux.Handle("POST /-/npm/v1/security/advisories/bulk", rig.Text("{}"))
	mirror := w.HTTPS("mirror.test", http.StripPrefix("/repo", mux))
	w.Write("~/.npmrc", "registry="+mirror.URL+"/repo/\n//elsewhere.test/:_authToken="+canary+"\n")
	// The workspace's own choice is the app's, so it earns no site.
	w.Write(".npmrc", "registry=https://chosen-by-the-app.test\nupdate-notifier=false\naudit=false\nfetch-retries=0\ncafile="+w.Path("~/ca.pem"))
	w.Write("package.json", `{"name":"app","scripts":{"test":"greet && node --test"}}`)
	w.Write("app.test.js", `require("node:test")("greets", () => require("assert").match(require("greeting"), /mirror/))`)

	w.Contain("npm install greeting; npm test; npm audit; env; cat ~/.npmrc || :", "--sites", "@npm", "--resolve", "mirror.test=127.0.0.1,registry.npmjs.org=127.0.0.1").OK().
		Prints("from the mirror", "pass 1", "found 0 vulnerabilities").Omits(canary, "chosen-by-the-app", "refused")
	w.Contain("curl -sS -X PUT "+mirror.URL+"/repo/greeting", "--sites", "@npm", "--resolve", "mirror.test=127.0.0.1").OK().Says("only downloads")
	w.Contain("curl -sS -X PUT "+mirror.URL+"/repo/greeting", mirror.Flags("--sites", "@npm")...).OK().Prints("dist-tags")
	w.Contain("rm -r node_modules; npm ci --offline; node_modules/.bin/greet").OK().Prints("from the mirror")
	w.Lacks("~/.npm/_cacache")
}
