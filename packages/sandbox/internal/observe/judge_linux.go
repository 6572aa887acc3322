package observe

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

type verdict uint8

const (
	refused verdict = iota
	granted
	own    // in a folder of the sandbox's, where the host's files have no part
	making // the same, and the call makes it
)

func needs(kind attempt.Kind) spec.Rights {
	switch kind {
	case attempt.Write, attempt.Create, attempt.Mkdir, attempt.Change:
		return spec.Write
	case attempt.Exec:
		return spec.Exec
	case attempt.Socket:
		return spec.Connect
	}
	return spec.Read | spec.Exec
}

// judge says what the sandbox makes of an attempt, and what the host calls its path.
func (o *Observer) judge(a attempt.Attempt) (_ verdict, onHost string) {
	name := a.Path
	if clean := path.Clean(name); policy.Within(clean, "/proc") || policy.Within(clean, "/dev/fd") || strings.HasPrefix(clean, "/dev/std") {
		return own, clean // these would lead to this process's files
	}
	p, missing := hostpath.Resolver{}.Resolve(name)
	if a.Kind == attempt.Change { // it is about the name, and not where that leads
		folder, _ := hostpath.Resolver{}.Resolve(path.Dir(name))
		p.Real = path.Join(folder.Real, path.Base(name))
	}
	onHost = o.onHost(p.Real)
	rights, private := o.files.Lookup(p.Real)
	switch onlyLooks := a.Kind == attempt.Look || a.Kind == attempt.Mkdir; {
	case missing == nil && o.isMountPoint(p.Real, private):
		return refused, onHost
	case missing == nil && (onlyLooks || private == p.Real):
		return own, onHost
	case missing == nil && a.Kind == attempt.Read && p.Mode.IsDir() && o.spec.ListRoot && private == "":
		return granted, onHost
	case private != "":
		return o.judgePrivate(a.Kind, p.Real, private, missing == nil), onHost
	case rights.Has(needs(a.Kind)):
		return granted, onHost
	}
	return refused, onHost
}

// judgePrivate tells a file of the command's own from one of the host's that the
// private folder hides.
func (o *Observer) judgePrivate(kind attempt.Kind, name, private string, exists bool) verdict {
	if exists {
		return own
	}
	above := path.Dir(name)
	for above != path.Dir(above) && !hostfs.Exists(above) {
		above = path.Dir(above)
	}
	leadsToMount := slices.ContainsFunc(o.files.Places, func(place string) bool { return policy.Within(place, o.onHost(above)) })
	switch {
	case above == path.Dir(name) && (kind == attempt.Create || kind == attempt.Mkdir || kind == attempt.Change):
		return making
	case above == private, leadsToMount, o.holdsHomeFile(above), o.inPlainHome(name, private):
		return refused
	}
	return own
}

// inPlainHome is true of the private home outside its dot folders, where programs
// keep their own files. A folder there may be left from an earlier launch's grant.
func (o *Observer) inPlainHome(name, private string) bool {
	return private != "" && o.onHost(private) == o.spec.Home && !strings.HasPrefix(name, private+"/.")
}

// isMountPoint is true of the empty file that such a grant leaves.
func (o *Observer) isMountPoint(name, private string) bool {
	if !o.inPlainHome(name, private) {
		return false
	}
	info, err := os.Lstat(name)
	return err == nil && info.Mode().IsRegular() && info.Size() == 0
}

// holdsHomeFile is true of a folder that many programs share, or that the sandbox
// made. That it is there does not make what is beneath it the command's.
func (o *Observer) holdsHomeFile(folder string) bool {
	name := "~" + strings.TrimPrefix(o.onHost(folder), o.spec.Home)
	return slices.Contains([]string{"~/.cache", "~/.config", "~/.local", "~/.local/share", "~/.local/state"}, name) ||
		slices.ContainsFunc(o.spec.HomeFiles, func(f policy.HomeFile) bool { return policy.Within(f.Path, name) })
}

// onHost names a path of the private home as if that were mounted over the real one.
func (o *Observer) onHost(name string) string {
	if at := o.spec.HomeAt; at != "" && policy.Within(name, at) {
		name = o.spec.Home + name[len(at):]
	}
	return path.Clean(name)
}
