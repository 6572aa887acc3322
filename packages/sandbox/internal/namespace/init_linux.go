package namespace

import (
	"errors"
	"maps"
	"os"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/observe"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/rename"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/stage"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/wire"
)

// InitName is the name that [Init] runs under.
const InitName = "sharness-ai-init"

var errNotFirst = errors.New("not the first process of a new pid namespace")

// Init is pid 1 of the new namespaces. It first takes each step that a host may refuse, which needs
// no path of the plan. Then it builds the root, and either becomes the command or supervises it.
func Init(owner *wire.Conn, inherited int) error {
	if os.Getpid() != 1 { // it ends every process that it can see
		return errNotFirst
	}
	outline, _, err := owner.Receive()
	if err != nil {
		return err
	}
	s := outline.Spec
	terminals, err := newFilesystem("devpts", unix.MOUNT_ATTR_NOEXEC, "ptmxmode", "0666", "mode", "0620")
	if err != nil {
		return refused("mounting fails in a new user namespace", err)
	}
	if err := tryMounts(s); err != nil {
		return err
	}
	if err := setUpNetwork(s); err != nil {
		return err
	}
	if err := openLowPorts(s); err != nil {
		return err
	}
	if err := owner.Send(wire.Message{Kind: wire.Ready}); err != nil {
		return err
	}

	pty, err := stage.OpenPTY(s, terminals, "ptmx")
	if err != nil {
		return err
	}
	var helper *stage.Helper
	if !s.Alone {
		helper, err = stage.StartHelper(inherited)
		if err != nil {
			return err
		}
	}

	build, cgroupFDs, err := owner.Receive()
	if err != nil {
		return err
	}
	s = build.Spec
	groups := cgroup.Inherit(s.Cgroups, cgroupFDs)
	defer groups.Remove()
	defer killAll()
	defer stage.TerminalRestorer(s, owner)()
	if err := attachViews(owner, s); err != nil {
		return err
	}
	root, err := buildRoot(s, terminals)
	if err != nil {
		return err
	}
	doors := listeners{spec: s, handlers: map[int]notify.Handler{}}
	if err := stage.SendListeners(owner, s, doors.open); err != nil {
		return err
	}
	command, err := stage.NewCommand(s, pty, groups.Procs())
	if err != nil {
		return err
	}
	if err := root.handOverDevices(owner); err != nil {
		return err
	}
	if err := command.Announce(owner); err != nil {
		return err
	}
	if err := stage.AwaitStart(owner, s.Session, publish); err != nil {
		return err
	}
	if err := root.makeReadOnly(); err != nil {
		return err
	}
	if s.Alone {
		return command.Exec(nil)
	}
	if err := stage.DropCapabilities(); err != nil {
		return err
	}
	if s.Has(spec.FilterRenames) {
		confined, err := command.ConfinedThread()
		if err != nil {
			return err
		}
		maps.Copy(doors.handlers, rename.Handlers(confined))
	}
	endAll := func() {
		killAll()
		doors.flush()
	}
	return stage.Supervisor{Command: command, Helper: helper, Handlers: doors.handlers, Files: observed(s), EndAll: endAll}.Run(owner)
}

func observed(s *spec.Spec) (files observe.Files) {
	for _, m := range s.Mounts {
		files.Places = append(files.Places, m.Path)
	}
	files.Lookup = func(name string) (spec.Rights, string) {
		m := s.MountAt(name)
		if m.Kind == spec.Bind || m.Kind == spec.Mask {
			return m.Rights, ""
		}
		return 0, m.Path
	}
	return files
}

// killAll ends and reaps every other process of the pid namespace.
func killAll() {
	if os.Getpid() != 1 { // anywhere else, that would be every process of the user
		return
	}
	_ = unix.Kill(-1, unix.SIGKILL)
	for {
		if _, err := unix.Wait4(-1, nil, unix.WALL, nil); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}
