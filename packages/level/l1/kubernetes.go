package l1

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/level/l1/internal/kube"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// inPod says where "~" and "." are in a Pod.
var inPod = hostpath.Resolver{Home: "/home/app", Dir: "/workspace"}

// kubernetes writes the app's Pod, at the restricted level of the Pod Security
// Standards, after its NetworkPolicy and its doors. That level has no volumes of the host.
func kubernetes(s *source) (draft, error) {
	doors, err := newCluster(s)
	if err != nil {
		return draft{}, err
	}
	app := kube.App{
		Image:    cmp.Or(s.Image, "IMAGE"),
		Hostname: policy.Hostname,
		MemoryMB: s.app.Limits.MemoryMB,
		Seconds:  min(s.app.Limits.Seconds, math.MaxInt32),
	}
	app.Metadata, app.OutsidePorts = kube.ForPolicy(s.chain[0].ID(), string(s.chain[0].Hash()), s.Namespace), s.app.Network.ConnectTCP
	if s.app.Workspace != "" {
		app.WorkingDir = inPod.Expand(s.app.Workspace)
	}
	if s.app.Home != nil {
		app.Setenv("HOME", inPod.Home)
	}
	for _, v := range s.set(inPod.Home) {
		app.Setenv(v.name, v.value)
	}
	var volumes []string
	for _, m := range s.app.Mounts {
		writes := slices.Contains(m.Access, policy.AccessWrite) && !slices.Contains(m.Access, policy.AccessDevice)
		if at := inPod.Expand(m.Path); writes && m.Kind != policy.MountProc && at != "/" && !strings.Contains(at, ":") && !slices.Contains(volumes, at) {
			volumes = append(volumes, at)
		}
	}
	app.Folders = slices.Sorted(slices.Values(volumes))
	deployment := kube.Deployment{App: app}
	if doors.doors != nil {
		if err := doors.addDoors(&deployment); err != nil {
			return draft{}, err
		}
	}
	text, err := deployment.YAML()

	judge := func(row chain.Row) vocabulary.Verdict {
		at := inPod.Expand(row.Resource)
		switch {
		case row.Door != "":
			return doors.judge(row)
		case isCap(row, "memory", "seconds"), isOwn(row) && row.Op == policy.OpConnect && !isPath(row):
			return vocabulary.AsWritten
		case !isPath(row):
			return s.needsSHarness(row)
		case row.Op == policy.OpHide:
			return vocabulary.More("nothing is masked; keep it out of the image and the volumes")
		case row.Op != policy.OpReadOnly && row.Op != policy.OpShield:
			if row.Op == policy.OpWrite && slices.Contains(volumes, at) {
				return vocabulary.Less("an empty folder is in that place, not the host's")
			}
			return vocabulary.Less("the host's files are not there, only the image's")
		case slices.ContainsFunc(volumes, func(v string) bool { return policy.Within(at, v) || policy.Within(v, at) }):
			return s.needsSHarness(row)
		}
		return vocabulary.AsWritten // the root is read-only
	}
	notes := []string{
		"the NetworkPolicy holds only if the cluster's network plugin enforces it; other policies that select the Pod add to it, and the Pod's own node is not held",
		"all of the image and the volumes can be read and run; the filter of system calls is the runtime's own",
		`"~" is ` + inPod.Home + ` and "." is ` + inPod.Dir + "; no variable of the caller is passed on",
	}
	if s.Image == "" {
		notes = append(notes, "no image was named, so the Pod does not start until IMAGE is replaced")
	}
	if doors.doors != nil {
		notes = append(notes, doors.notes()...)
	}
	return draft{text, judge, append(notes, s.homeNotes()...)}, err
}
