package mount

import (
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// brief is how long the kernel may trust a folder's name, and a file's attributes.
	// Both are asked for again whenever a path ends there, unless the file is on lease.
	brief   = time.Second
	forever = 1 << 32 * time.Second
)

// describe gives every file to the caller, the only user that a sandbox has. The
// real permissions still bind the door.
func (s *server) describe(stat *syscall.Stat_t, attr *fuse.Attr) (validFor time.Duration) {
	attr.FromStat(stat)
	if attr.Uid, attr.Gid = s.uid, s.gid; attr.IsDir() {
		return 0
	}
	return brief
}

func (s *server) enter(p string, stat *syscall.Stat_t, out *fuse.EntryOut) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.found(p, versionOf(stat))
	s.tell(n, versionOf(stat))
	s.supersede(p, n)
	out.NodeId = n.id
	if out.SetAttrTimeout(s.describe(stat, &out.Attr)); n.fixed && out.IsDir() {
		out.SetEntryTimeout(forever)
	} else if out.IsDir() {
		out.SetEntryTimeout(brief)
	}
}

// tell notes the attributes in an answer. Of two answers on their way, the kernel keeps the one
// whose caller wakes first. If they could be of two files, it must keep neither. The caller holds the mutex.
func (s *server) tell(n *node, v version) {
	if n.told != v && n.told.kind == unix.S_IFREG && len(n.open) == 0 {
		n.untold = !s.kernel.forgetAttributes(n.id)
	}
	n.told = v
}

// made answers with what is at p, unless making it failed.
func (s *server) made(p string, out *fuse.EntryOut, err error) fuse.Status {
	if err != nil {
		return status(err)
	}
	stat, err := s.tree.Stat(p)
	if err == nil {
		s.enter(p, &stat, out)
	}
	return status(err)
}

func (s *server) Lookup(_ <-chan struct{}, in *fuse.InHeader, name string, out *fuse.EntryOut) fuse.Status {
	p := s.pathOf(in.NodeId, name)
	code := s.made(p, out, nil)
	if (code.Ok() || code == fuse.ENOENT) && s.lend(in.NodeId, p, out) {
		return fuse.OK // an absence is node 0
	}
	return code
}

func (s *server) Forget(id, lookups uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := s.forget(id, lookups); n != nil && s.held[n.path].node == n {
		delete(s.held, n.path)
	}
}

func (s *server) GetAttr(_ <-chan struct{}, in *fuse.GetAttrIn, out *fuse.AttrOut) fuse.Status {
	return s.attributes(in.NodeId, out)
}

// attributes come from an open file if there is one, since its path may lead elsewhere by now.
func (s *server) attributes(id uint64, out *fuse.AttrOut) fuse.Status {
	for {
		if code := s.tryAttributes(id, out); code != overtaken {
			return code
		}
	}
}

// overtaken says that the node may have become another file while it was being looked at.
const overtaken fuse.Status = -1

func (s *server) tryAttributes(id uint64, out *fuse.AttrOut) fuse.Status {
	s.mu.Lock()
	n := s.byID[id]
	p, look, followed, drafted := n.path, s.tree.Stat, s.followed(n), false
	takeovers := n.takeovers
	if len(n.open) > 0 && !n.fixed {
		h := n.open[len(n.open)-1]
		h.busy.RLock()
		defer h.busy.RUnlock()
		_, drafted = h.file.(*Draft)
		look = func(string) (syscall.Stat_t, error) { return h.file.Stat() }
	}
	s.mu.Unlock()
	stat, err := look(p)
	if err != nil {
		return status(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if n.takeovers != takeovers {
		return overtaken
	} else if !n.fixed && n.told.kind != stat.Mode&unix.S_IFMT {
		return fuse.Status(unix.ESTALE) // the kernel looks the path up again
	}
	if followed {
		n.told = versionOf(&stat)
	} else {
		s.tell(n, versionOf(&stat))
	}
	switch validFor := s.describe(&stat, &out.Attr); {
	case s.displaced(n):
		// This may be a stat of the path. Git compares one with an earlier fstat, to learn whether
		// packed-refs is still the file that it has mapped. So no two answers have one time, which
		// it compares whatever core.checkStat says. An earlier time only makes it trust an index less.
		n.backdated++
		out.Mtime -= n.backdated
	case followed && drafted: // no event would tell of the draft's refusal
	case followed:
		out.SetTimeout(term)
	case !n.fixed:
		out.SetTimeout(validFor)
	}
	return fuse.OK
}

func (s *server) SetAttr(interrupted <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	p := s.pathOf(in.NodeId, "")
	var err error
	if size, ok := in.GetSize(); ok {
		err = s.truncate(during(interrupted), in, p, int64(size))
	} else if in.Valid&(fuse.FATTR_ATIME|fuse.FATTR_MTIME) != 0 {
		err = s.tree.Touch(p, [2]unix.Timespec{timespec(in.GetATime()), timespec(in.GetMTime())})
	}
	if mode, ok := in.GetMode(); ok && err == nil {
		err = s.tree.Chmod(during(interrupted), p, mode&0o7777)
	}
	if err != nil {
		return status(err)
	}
	return s.attributes(in.NodeId, out) // the kernel lets no other owner be named
}

func timespec(t time.Time, set bool) unix.Timespec {
	if !set {
		return unix.Timespec{Nsec: unix.UTIME_OMIT}
	}
	return unix.Timespec{Sec: t.Unix(), Nsec: int64(t.Nanosecond())}
}

func (s *server) Access(_ <-chan struct{}, in *fuse.AccessIn) fuse.Status {
	return status(s.tree.Access(s.pathOf(in.NodeId, ""), in.Mask))
}

func (s *server) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	stat, err := s.tree.Statfs(s.pathOf(fuse.FUSE_ROOT_ID, ""))
	out.FromStatfsT(&stat)
	return status(err)
}

func (s *server) Readlink(_ <-chan struct{}, in *fuse.InHeader) ([]byte, fuse.Status) {
	target, err := s.tree.Readlink(s.pathOf(in.NodeId, ""))
	return []byte(target), status(err)
}

func (s *server) Mkdir(interrupted <-chan struct{}, in *fuse.MkdirIn, name string, out *fuse.EntryOut) fuse.Status {
	p := s.pathOf(in.NodeId, name)
	return s.made(p, out, s.tree.Mkdir(during(interrupted), p, in.Mode&0o777))
}

func (s *server) Mknod(<-chan struct{}, *fuse.MknodIn, string, *fuse.EntryOut) fuse.Status {
	return fuse.EPERM
}

func (s *server) Symlink(_ <-chan struct{}, in *fuse.InHeader, target, name string, out *fuse.EntryOut) fuse.Status {
	p := s.pathOf(in.NodeId, name)
	return s.made(p, out, s.tree.Symlink(target, p))
}

func (s *server) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, out *fuse.EntryOut) fuse.Status {
	p := s.pathOf(in.NodeId, name)
	return s.made(p, out, s.tree.Link(s.pathOf(in.Oldnodeid, ""), p))
}

func (s *server) Unlink(interrupted <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	p := s.pathOf(in.NodeId, name)
	return s.moved(p, 0, "", s.tree.Remove(during(interrupted), p, false))
}

func (s *server) Rmdir(interrupted <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	p := s.pathOf(in.NodeId, name)
	return s.moved(p, 0, "", s.tree.Remove(during(interrupted), p, true))
}

func (s *server) Rename(interrupted <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	if in.Flags&^unix.RENAME_NOREPLACE != 0 {
		return fuse.EINVAL
	}
	from, to := s.pathOf(in.NodeId, oldName), s.pathOf(in.Newdir, newName)
	s.linger(to)
	return s.moved(from, in.Newdir, to, s.tree.Rename(during(interrupted), from, to, in.Flags == 0))
}

func (s *server) moved(from string, folder uint64, to string, err error) fuse.Status {
	if err == nil {
		s.move(from, to)
		s.relet(from, folder, to)
	}
	return status(err)
}
