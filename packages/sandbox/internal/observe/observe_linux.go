// Package observe notes which of a command's calls name something that its sandbox
// does not grant. It holds no rule and changes no answer.
package observe

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// maxSettled bounds the memory of what needs no second look.
const maxSettled = 20_000

// Files is what a back end knows of the files in its sandbox.
type Files struct {
	// Lookup returns what is granted on a real path, or else the private folder that it lies in.
	Lookup func(name string) (rights spec.Rights, private string)
	// Places are the paths at which something is granted or replaced.
	Places []string
}

// Observer watches one sandbox.
type Observer struct {
	spec  *spec.Spec
	files Files

	mu   sync.Mutex // guards the rest
	list attempt.List
	// settled has attempts that were granted, and made has what the command made
	// in its private folders.
	settled map[attempt.Attempt]bool
	made    map[string]bool
}

// New returns an observer that has seen nothing.
func New(s *spec.Spec, files Files) *Observer {
	return &Observer{spec: s, files: files, settled: map[attempt.Attempt]bool{}, made: map[string]bool{}}
}

// Wrap has each call noted before its handler, or else the kernel, answers it. A
// filter tree has one listener, so all who want its calls share one table.
func (o *Observer) Wrap(handlers map[int]notify.Handler) {
	for number, read := range readers() {
		answer := handlers[number]
		handlers[number] = func(c *notify.Call) (int, error) {
			c.Peek(func(c *notify.Call) { read(o, c) })
			if answer == nil {
				return 0, notify.Unjudged
			}
			return answer(c)
		}
	}
}

// Attempts leaves out what the command looked for and then made for itself.
func (o *Observer) Attempts() []attempt.Attempt {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.DeleteFunc(o.list.All(), func(a attempt.Attempt) bool {
		for at := a.Path; path.IsAbs(at) && at != "/"; at = path.Dir(at) {
			if o.made[at] {
				return true
			}
		}
		return false
	})
}

func (o *Observer) add(a attempt.Attempt) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.list.Add(a)
}

func (o *Observer) note(c *notify.Call, kind attempt.Kind, name string) {
	a := attempt.Attempt{Kind: kind, Path: name}
	o.mu.Lock()
	settled := o.settled[a]
	o.mu.Unlock()
	if settled || !path.IsAbs(name) {
		return
	}
	v, onHost := o.judge(a)
	if v == refused && (kind == attempt.Look || kind == attempt.Mkdir) {
		onHost = o.onHost(fullArgument(c, name))
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	switch {
	case v == refused:
		o.list.Add(attempt.Attempt{Kind: kind, Path: onHost})
		return
	case v == making && len(o.made) < maxSettled:
		o.made[onHost] = true
	case v == granted && kind == attempt.Exec:
		o.list.Add(attempt.Attempt{Kind: attempt.Ran, Path: onHost})
		return
	case len(o.settled) >= maxSettled:
		clear(o.settled)
	}
	o.settled[a] = true
}

// absolute joins a relative path to the folder that it starts at.
func absolute(c *notify.Call, dir int, name string) string {
	if name == "" || path.IsAbs(name) {
		return name
	}
	start := "cwd"
	if dir != unix.AT_FDCWD {
		start = "fd/" + strconv.Itoa(dir)
	}
	task, err := c.Task()
	if err != nil {
		return ""
	}
	var folder [unix.PathMax]byte
	n, err := unix.Readlinkat(task, start, folder[:])
	if err != nil {
		return ""
	}
	return string(folder[:n]) + "/" + name
}

// fullArgument returns the caller's argument that lies beneath a folder, or else the folder.
// mkdir -p and realpath go down a path step by step, and stop at its first, far too wide.
func fullArgument(c *notify.Call, folder string) string {
	line, _ := c.ReadFile("cmdline") // empty on failure
	args := strings.Split(line, "\x00")
	args = args[:len(args)-1] // the last is empty, or cut short
	if i := slices.IndexFunc(args, func(arg string) bool { return policy.Within(arg, path.Clean(folder)) && !strings.Contains(arg, " ") }); i >= 0 {
		return args[i]
	}
	return folder
}
