package mount

import (
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// folderCacheTime is how long the kernel may trust a folder's name.
	folderCacheTime = time.Second
	forever         = 1 << 32 * time.Second
)

// describe gives every file to the caller, the only user that a sandbox has. The
// real permissions still bind the door.
func (s *server) describe(stat *syscall.Stat_t, attr *fuse.Attr) {
	attr.FromStat(stat)
	attr.Uid, attr.Gid = s.uid, s.gid
}

func (s *server) enter(p string, stat *syscall.Stat_t, out *fuse.EntryOut) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.found(p, identityOf(stat))
	out.NodeId = n.id
	s.describe(stat, &out.Attr)
	if n.fixed && out.IsDir() {
		out.SetEntryTimeout(forever)
	} else if out.IsDir() {
		out.SetEntryTimeout(folderCacheTime)
	}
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
	return s.made(s.pathOf(in.NodeId, name), out, nil)
}

func (s *server) Forget(id, lookups uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(id, lookups)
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
	p, look := n.path, s.tree.Stat
	firstOpens := n.firstOpens
	if len(n.open) > 0 && !n.fixed {
		h := n.open[len(n.open)-1]
		for _, other := range n.open {
			if other.isDraft() {
				h = other
			}
		}
		h.busy.RLock()
		defer h.busy.RUnlock()
		look = func(string) (syscall.Stat_t, error) { return h.file.Stat() }
	}
	s.mu.Unlock()
	stat, err := look(p)
	if err != nil {
		return status(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if n.firstOpens != firstOpens {
		return overtaken
	} else if !n.fixed && n.lastSeen.kind != stat.Mode&unix.S_IFMT {
		return fuse.Status(unix.ESTALE) // the kernel looks the path up again
	}
	n.lastSeen = identityOf(&stat)
	s.describe(&stat, &out.Attr)
	return fuse.OK
}

// SetAttr ignores times: a file's are those of its last accepted change.
func (s *server) SetAttr(interrupted <-chan struct{}, in *fuse.SetAttrIn, out *fuse.AttrOut) fuse.Status {
	p := s.pathOf(in.NodeId, "")
	var err error
	if size, ok := in.GetSize(); ok {
		err = s.truncate(during(interrupted), in, p, int64(size))
	}
	if mode, ok := in.GetMode(); ok && err == nil {
		err = s.tree.Chmod(during(interrupted), p, mode&0o7777)
	}
	if err != nil {
		return status(err)
	}
	return s.attributes(in.NodeId, out) // the kernel lets no other owner be named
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
	return s.made(p, out, s.tree.Mkdir(during(interrupted), p))
}

func (s *server) Mknod(<-chan struct{}, *fuse.MknodIn, string, *fuse.EntryOut) fuse.Status {
	return fuse.EPERM
}

func (s *server) Symlink(_ <-chan struct{}, in *fuse.InHeader, _, name string, _ *fuse.EntryOut) fuse.Status {
	return status(s.tree.RefuseLink(s.pathOf(in.NodeId, name)))
}

func (s *server) Link(_ <-chan struct{}, in *fuse.LinkIn, name string, _ *fuse.EntryOut) fuse.Status {
	return status(s.tree.RefuseLink(s.pathOf(in.NodeId, name)))
}

func (s *server) Unlink(interrupted <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	p := s.pathOf(in.NodeId, name)
	return s.moved(p, "", s.tree.Remove(during(interrupted), p))
}

func (s *server) Rmdir(interrupted <-chan struct{}, in *fuse.InHeader, name string) fuse.Status {
	return s.Unlink(interrupted, in, name)
}

func (s *server) Rename(interrupted <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	if in.Flags&^unix.RENAME_NOREPLACE != 0 {
		return fuse.EINVAL
	}
	from, to := s.pathOf(in.NodeId, oldName), s.pathOf(in.Newdir, newName)
	return s.moved(from, to, s.tree.Rename(during(interrupted), from, to, in.Flags == 0))
}

func (s *server) moved(from, to string, err error) fuse.Status {
	if err == nil {
		s.move(from, to)
	}
	return status(err)
}
