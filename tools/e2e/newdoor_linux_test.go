package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// buildWithEcho builds sharness-ai with the toy door's line in the list of doors, and its
// node beside it. It returns the folder of the two.
func buildWithEcho(t *testing.T, w *rig.World) string {
	const toy = "github.com/sharness-ai/sharness-go/packages/standard/testdata/echo"
	list := rig.Checkout("packages/standard/standard.go")
	text := strings.Replace(w.Read(list), "import (\n", "import (\n\techocli \""+toy+"/cli\"\n", 1)
	text = strings.Replace(text, ".Door,\n}", ".Door,\n\techocli.Door,\n}", 1)
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {list: w.Write("~/standard.go", text)}})
	if err != nil {
		t.Fatal(err)
	}
	bin := w.Mkdir("~/bin")
	for name, source := range map[string]string{"sharness-ai": ".", "sharness-ai-echo-plain": toy} {
		cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-overlay", w.Write("~/overlay.json", string(overlay)), "-o", bin+"/"+name, source)
		cmd.Dir, cmd.Env = rig.Checkout("cmd/sharness-ai"), append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return bin
}

func TestADoorIsOneFolderAndOneLine(t *testing.T) {
	t.Parallel()
	w := rig.New(t)
	bin := buildWithEcho(t, w)
	sharness := func(args ...string) *rig.Result { return w.WithPath(bin).Exec(bin+"/sharness-ai", args...) }
	policy := w.Write("~/policy.yaml", "pbp: 1\nlevel: 3\nid: talk\nfiles: {read: [/usr]}\nwords: [hi, bye]\n")
	layer := w.Write("~/layer.yaml", "pbp: 1\nlevel: 3\nid: polite\nwords: [hi, thanks]\n")

	// The key
	w.Sharness("policy", "check", policy).Fails().Says(`unknown key "words"`)
	sharness("policy", "check", policy).OK().Prints("sharness.echo.plain", "words hi, bye")
	sharness("policy", "check", w.Write("~/typo.yaml", "pbp: 1\nlevel: 3\nid: talk\nwrods: [hi]\n")).Fails().Says(`the nearest valid key is "words"`)

	// The flag and the help
	sharness("contain", "--print", "--say", "hi", "--", "sh").OK().Prints(`"words": [`, `"hi"`)
	sharness("contain", "--say", "two words", "--", "sh").Exits(125).Says("--say must be one word")
	sharness("help", "contain").OK().Prints("--say WORDS")
	sharness("help").OK().Prints("Serve or call the echo door")

	// Layers
	sharness("policy", "check", "--layer", layer, policy).OK().Prints("took away say /bye").Omits("thanks")
	sharness("policy", "check", "--layer", w.Write("~/mute.yaml", "pbp: 1\nlevel: 3\nid: mute\nwords: []\n"), policy).OK().Prints("the door sharness.echo.plain")

	// Why
	sharness("why", "--say", "hi", "echo://hi").OK().Prints("allowed", "say /hi, from flags at level 3")
	sharness("why", "--layer", layer, "echo://thanks").Exits(1).Prints("no row lists that word", "add --say thanks")
	sharness("why", "--say", "bye", "--layer", layer, "echo://bye").Exits(1).Prints("the layer polite", "must allow it")

	// A launch
	sharness("contain", "--read", bin, "--say", "hi,bye", "--layer", layer, "--", "sh", "-ec",
		"sharness-ai echo call GET /v0/say/hi; ! sharness-ai echo call GET /v0/say/bye").
		OK().Prints(`"hi"`, `"status":403`).Says("the echo door says hi\n", "refused /bye: no row lists that word")
}
