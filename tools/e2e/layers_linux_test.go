package e2e

import (
	"slices"
	"testing"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func writeLayer(w *rig.World, keys string) string {
	return writePolicy(w, "org.yaml", "pbp: 1\nlevel: 3\nid: org\n"+keys+"\n")
}

func touchAll(notes string) string { return "touch out/f f " + notes + "/f || :" }

// wrote checks which of the files of touchAll the host has, and removes them. The
// app's own view would not do: its private home may have a folder of the same name.
func wrote(w *rig.World, files string, r *rig.Result) *rig.Result {
	r.OK()
	w.Sh("echo $(for f in out/f f ../notes/f; do rm $f 2>/dev/null && echo $f || :; done)").PrintsOnly(files)
	return r
}

func TestALayerNarrowsFlagsAndTravelsInTheChain(t *testing.T) {
	w := world(t)
	w.Mkdir("out")
	w.Mkdir("~/notes")
	layer := writeLayer(w, "files: {write: [~/work/out]}")
	notes := w.Path("~/notes")
	wrote(w, "out/f f ../notes/f", w.Contain(touchAll(notes), "--write", notes))
	wrote(w, "out/f", w.Contain(touchAll(notes), "--write", notes, "--layer", layer)).Says("layer org (org.yaml)", "took away write")

	source := writePolicy(w, "p.yaml", "pbp: 1\nlevel: 5\ncontain: {agent: a, workspace: .}\nwith: [{level: 2, rows: [{resource: ~/notes, op: write}]}]\n")
	wrote(w, "out/f f ../notes/f", w.Run(source, touchAll(notes)))
	saved := writePolicy(w, "saved.json", w.Sharness("explain", "--format", "json", "--layer", layer, source).OK().Stdout)
	w.Sharness("why", "--policy", source, "--layer", layer, "./f").OK().Prints("the layer org (org.yaml) must allow it")
	w.Sharness("policy", "check", "--layer", layer, source).Prints("layer org (org.yaml) took away")
	w.Sh("rm " + layer).OK()
	wrote(w, "out/f", w.Run(saved, touchAll(notes))).Says("layer org (org.yaml)")
	refused(t, w.Run(source, "echo started", "--layer", layer), "--layer", "org.yaml")
}

func TestALayerTakesASiteAway(t *testing.T) {
	w := world(t)
	rig.SkipIfBare(t, "names need a network namespace")
	site := w.HTTP("site.test", rig.Text(canary))
	w.Contain(get(site.Name, site.Port), site.Flags()...).OK().Prints(canary)
	layer := writeLayer(w, "network: {sites: [other.test]}")
	w.Contain(get(site.Name, site.Port), site.Flags("--layer", layer)...).Fails().Omits(canary).Says("layer org (org.yaml) took away", "site.test")
}

func TestALinkLeadsOutOfNoLayer(t *testing.T) {
	w := world(t)
	notes := w.Mkdir("~/notes")
	w.Mkdir("~/allowed")
	w.Sh("ln -s ~/notes ~/allowed/link; ln -s ~/notes ~/mine; ln -s ~/notes build").OK()
	touch := "touch " + notes + "/f || :"

	// A grant is judged where it leads.
	wrote(w, "../notes/f", w.Contain(touch, "--write", notes, "--layer", writeLayer(w, "files: {write: [~/mine]}")))
	wrote(w, "", w.Contain(touch, "--write", w.Path("~/allowed/link"), "--layer", writeLayer(w, "files: {write: [~/allowed]}")))
	// A link in the workspace does not move the layer.
	refused(t, w.Contain(touch, "--write", notes, "--layer", writeLayer(w, "files: {write: [./build]}")), "the layer org (org.yaml) allows ./build", "symbolic link")
}

func TestADeviceRowWritesNothingThatALayerForbids(t *testing.T) {
	w := world(t).On(rig.NoUserNamespaces) // with them, the mount is read-only
	notes := w.Write("~/notes", "")
	flags := []string{"--device", notes}
	w.Contain("echo one >"+notes, flags...).OK()
	w.Contain("echo two >"+notes+" || :", slices.Concat(flags, []string{"--layer", writeLayer(w, "files: {write: [.]}")})...).Says("took away device")
	w.Holds(notes, "one\n")
}

func TestTheChainOfAnEarlierReleaseRuns(t *testing.T) {
	w := world(t).With("GH_TOKEN=" + canary)
	stored := w.Write("~/saved.json", w.Read(rig.Checkout("packages/chain/testdata/0001-coding-agent.json")))
	w.Run(stored, "echo started", "--best-effort").OK().PrintsOnly("started").Says("layer org")
}
