package namespace

import (
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/fuseinit"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/stage"
)

// root is the sandbox's file system while it is being built.
type root struct {
	fd   int
	spec *spec.Spec
	// terminals is a devpts that is not mounted yet.
	terminals int
	// parts are the files in the root that texts and masks are mounted from.
	parts []string
	// passable are the masks that become read-only once the mounts beneath them are made.
	passable []string
	// served answer for the FUSE mounts, until their devices are handed over.
	served  []*fuseinit.Responder
	scratch scratch
}

// buildRoot makes a root that holds only the spec's mounts, and moves into it.
func buildRoot(s *spec.Spec, terminals int) (*root, error) {
	fd, err := mountRoot(unix.MS_PRIVATE)
	if err != nil {
		return nil, err
	}
	r := &root{fd: fd, spec: s, terminals: terminals}
	umask := unix.Umask(0o022)
	defer unix.Umask(umask)
	for _, m := range s.Mounts {
		if err := r.add(m); err != nil && (!m.Optional || !errors.Is(err, unix.ENOENT)) {
			return nil, fmt.Errorf("mount %q: %w", m.Path, err)
		}
		if err := r.writeHomeFiles(m); err != nil {
			return nil, err
		}
	}
	for _, mask := range r.passable {
		if err := unix.MountSetattr(fd, "."+mask, unix.AT_SYMLINK_NOFOLLOW, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
			return nil, fmt.Errorf("make %q read-only: %w", mask, err)
		}
	}
	if err := r.hideScratch(); err != nil {
		return nil, err
	}
	for _, part := range r.parts {
		if unix.Unlinkat(fd, part, 0) != nil {
			_ = unix.Unlinkat(fd, part, unix.AT_REMOVEDIR)
		}
	}
	if err := pivot(fd); err != nil {
		return nil, err
	}
	return r, detachOldRoot()
}

func (r *root) add(m spec.Mount) error {
	switch m.Kind {
	case spec.Link:
		return beneath.Symlink(r.fd, m.Path, m.Source)
	case spec.Session:
		return unix.Mkdirat(r.fd, "."+m.Path, 0o755)
	case spec.Home:
		if err := stage.ClaimHome(m.Source, stage.WithMounts); err != nil {
			return err
		}
		return r.bind(unix.AT_FDCWD, m)
	case spec.Proc:
		return r.addProc(m)
	case spec.Dev:
		return r.addDev(m)
	case spec.Text, spec.Mask:
		if m.Passable {
			return r.addPassable(m)
		}
		return r.addPart(m)
	case spec.Scratch:
		return r.addScratch(m)
	default:
		if m.Served {
			return r.addServed(m)
		}
		return r.bind(unix.AT_FDCWD, m)
	}
}

// writeHomeFiles writes the home's files as soon as the home is mounted, before a
// grant beneath it could put a folder of the host's in their way.
func (r *root) writeHomeFiles(m spec.Mount) error {
	if m.Path != r.spec.Home {
		return nil
	}
	for _, f := range r.spec.HomeFiles {
		if err := beneath.WriteFile(r.fd, m.Path+f.Path[1:], []byte(f.Text), f.Keep); err != nil {
			return fmt.Errorf("write %q in the private home: %w", f.Path, err)
		}
	}
	return nil
}

// attributes hold on a mount what Landlock cannot take away beneath a wider
// rule, and what it does not govern: modes, owners, times and mapping as code.
func attributes(rights spec.Rights) uint64 {
	attrs := uint64(unix.MOUNT_ATTR_NOSUID)
	if !rights.Has(spec.Write) || rights.Has(spec.Device) { // a device is written all the same
		attrs |= unix.MOUNT_ATTR_RDONLY
	}
	if !rights.Has(spec.Exec | spec.Load) {
		attrs |= unix.MOUNT_ATTR_NOEXEC
	}
	if !rights.Has(spec.Device) {
		attrs |= unix.MOUNT_ATTR_NODEV
	}
	return attrs
}

// bind mounts m.Source, which was resolved earlier: a link in it now was put
// there since, and is refused, unless it is the link to pin.
func (r *root) bind(dir int, m spec.Mount) error {
	source, err := beneath.Open(dir, m.Source)
	if err != nil {
		return err
	}
	defer unix.Close(source)
	var stat unix.Stat_t
	if err := unix.Fstat(source, &stat); err != nil || (stat.Mode&unix.S_IFMT == unix.S_IFLNK) != (m.Kind == spec.PinnedLink) {
		return errors.Join(err, unix.ELOOP)
	}
	const whole = unix.AT_EMPTY_PATH | unix.AT_RECURSIVE
	tree, err := unix.OpenTree(source, "", whole|unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC)
	if err != nil {
		return err
	}
	if err := unix.MountSetattr(tree, "", whole, &unix.MountAttr{Attr_set: attributes(m.Rights)}); err != nil {
		unix.Close(tree)
		return err
	}
	return r.attach(tree, m)
}

// attach puts a detached mount at m.Path, and closes it.
func (r *root) attach(tree int, m spec.Mount) (err error) {
	defer unix.Close(tree)
	var target int
	if m.Create {
		target, err = beneath.Ensure(r.fd, m.Path, m.Dir)
	} else {
		target, err = beneath.Open(r.fd, "."+m.Path)
	}
	if err != nil {
		return err
	}
	defer unix.Close(target)
	return unix.MoveMount(tree, "", target, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
}

func (r *root) addPart(m spec.Mount) (err error) {
	part := ".part" + strconv.Itoa(len(r.parts))
	r.parts = append(r.parts, part)
	switch {
	case m.Kind == spec.Text:
		err = beneath.Create(r.fd, part, []byte(m.Source), 0o444)
	case m.Dir:
		err = unix.Mkdirat(r.fd, part, 0)
	default:
		err = beneath.Create(r.fd, part, nil, 0)
	}
	if err != nil {
		return err
	}
	m.Source = part
	return r.bind(r.fd, m)
}

func (r *root) addPassable(m spec.Mount) error {
	mode := "0111"
	if m.Rights.Has(spec.List) {
		mode = "0555"
	}
	fd, err := newFilesystem("tmpfs", unix.MOUNT_ATTR_NODEV|unix.MOUNT_ATTR_NOEXEC, "mode", mode)
	if err != nil {
		return err
	}
	r.passable = append(r.passable, m.Path)
	return r.attach(fd, m)
}

// newFilesystem returns a detached mount. Options are names and values in turn.
func newFilesystem(kind string, attrs uint64, options ...string) (int, error) {
	fs, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, err
	}
	defer unix.Close(fs)
	for ; len(options) > 0; options = options[2:] {
		if err := unix.FsconfigSetString(fs, options[0], options[1]); err != nil {
			return -1, err
		}
	}
	if err := unix.FsconfigCreate(fs); err != nil {
		return -1, err
	}
	return unix.Fsmount(fs, unix.FSMOUNT_CLOEXEC, int(attrs|unix.MOUNT_ATTR_NOSUID))
}

// makeReadOnly comes once the session folder is filled.
func (r *root) makeReadOnly() error {
	defer unix.Close(r.fd)
	return unix.MountSetattr(r.fd, "", unix.AT_EMPTY_PATH, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
}
