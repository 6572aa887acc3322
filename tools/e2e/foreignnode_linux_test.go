//go:build slow

package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func TestPythonNodeServesTheSameApp(t *testing.T) {
	w := world(t)
	rig.Need(t, "python3")
	if err := os.CopyFS(w.Path("~/node"), os.DirFS(rig.Checkout("examples/python-fs-node"))); err != nil {
		t.Fatal(err)
	}
	node := w.Path("~/node/node.py")
	w.Sharness("conformance", node).OK()

	manifest := string(explain(t, w, guarded(w, appendOnly)).Levels[1].Document)
	manifest = strings.NewReplacer(`"sharness-ai-fs-disk"`, `"`+node+`"`, "sharness.fs.disk", "sharness.fs.python", "fs/disk", "fs/python",
		`"needs": [`, `"needs": [{"resource": "$HOME/node", "op": "read"},`).Replace(manifest)
	file := writePolicy(w, "manifest.json", manifest)
	w.Run(file, "sharness-ai fs hello; "+appendEntry).OK().Prints("sharness.fs.python")
	w.Run(file, writeDirectly).Fails()
	w.Run(file, rewriteLedger).Exits(1).Says("403", "row", "append")
	w.Run(file, appendKey).Exits(1).Says("403", "private key")
	w.Holds("~/books/ledger", "opening\nentry")

	writable := strings.Replace(manifest, `"rows": [`, `"rows": [{"resource": "$HOME/node", "op": "write"},`, 1)
	w.Write("~/node/ACCEPTS.json", strings.Replace(w.Read("~/node/ACCEPTS.json"), "Read a file.", "Read.", 1))
	refused(t, w.Run(file, "echo started"), "sharness.fs.python", "accepts")
	refused(t, w.Run(writePolicy(w, "writable.json", writable), "echo started"), "the app can write")
}
