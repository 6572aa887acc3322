package mount

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

func (s *server) Create(interrupted <-chan struct{}, in *fuse.CreateIn, name string, out *fuse.CreateOut) fuse.Status {
	p, flags := s.pathOf(in.NodeId, name), int(in.Flags)|unix.O_CREAT
	file, stat, err := s.openFile(during(interrupted), p, flags, in.Mode&0o777)
	if err != nil {
		return status(err)
	}
	s.enter(p, &stat, &out.EntryOut)
	s.mu.Lock()
	defer s.mu.Unlock()
	out.OpenOut = s.opened(s.byID[out.NodeId], file, flags)
	return fuse.OK
}

func (s *server) Open(interrupted <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	flags := int(in.Flags)
	file, stat, err := s.openFile(during(interrupted), s.pathOf(in.NodeId, ""), flags, 0)
	if errors.Is(err, unix.ENOENT) && Writes(flags) {
		return fuse.Status(unix.ESTALE) // removed since the lookup: the kernel looks again, and may create it
	} else if err != nil {
		return status(err)
	}
	s.mu.Lock()
	n, is := s.byID[in.NodeId], identityOf(&stat)
	if !n.fixed && n.lastSeen != is && len(n.open) > 0 && !n.drafted() && !Writes(flags) {
		// Replaced since the lookup, and others read the old file. The kernel looks again.
		s.mu.Unlock()
		file.Release(s.ctx)
		return fuse.Status(unix.ESTALE)
	}
	if !n.drafted() {
		n.lastSeen = is
	}
	*out = s.opened(n, file, flags)
	s.mu.Unlock()
	return fuse.OK
}

func (s *server) openFile(ctx context.Context, p string, flags int, mode uint32) (File, syscall.Stat_t, error) {
	file, err := s.tree.Open(ctx, p, flags, mode)
	if err != nil {
		return nil, syscall.Stat_t{}, err
	}
	stat, err := file.Stat()
	if err != nil {
		file.Release(s.ctx)
	}
	return file, stat, err
}

// opened chooses how the kernel treats a file. Without the page cache it passes on
// each write as it is made, and refuses a shared mapping. With it, the old pages are
// dropped at each opening. The caller holds the mutex.
func (s *server) opened(n *node, file File, flags int) fuse.OpenOut {
	h := &handle{node: n, file: file, reads: flags&unix.O_ACCMODE != unix.O_WRONLY}
	out := fuse.OpenOut{Fh: s.keep(h)}
	if Writes(flags) || n.fixed || n.drafted() {
		out.OpenFlags |= fuse.FOPEN_DIRECT_IO
	}
	return out
}

func (s *server) Read(_ <-chan struct{}, in *fuse.ReadIn, buffer []byte) (fuse.ReadResult, fuse.Status) {
	n, err := s.handle(in.Fh).file.ReadAt(buffer[:in.Size], int64(in.Offset))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, status(err)
	}
	return fuse.ReadResultData(buffer[:n]), fuse.OK
}

func (s *server) Write(interrupted <-chan struct{}, in *fuse.WriteIn, data []byte) (uint32, fuse.Status) {
	err := s.handle(in.Fh).file.Write(during(interrupted), data, int64(in.Offset), in.Flags&unix.O_APPEND != 0)
	return uint32(len(data)), status(err)
}

func (s *server) truncate(ctx context.Context, in *fuse.SetAttrIn, p string, size int64) error {
	if id, ok := in.GetFh(); ok {
		return s.handle(id).file.Truncate(ctx, size)
	}
	file, err := s.tree.Open(ctx, p, unix.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Release(ctx)
	if err := file.Truncate(ctx, size); err != nil {
		return err
	}
	return file.Flush(ctx, false)
}

func (s *server) Flush(interrupted <-chan struct{}, in *fuse.FlushIn) fuse.Status {
	// Any close(2) of a file ends the process's fcntl(2) locks on it.
	closing := lockKey{in.LockOwner, s.pathOf(in.NodeId, "")}
	defer s.locks.end(func(key lockKey, _ *holder) bool { return key == closing })
	return status(s.handle(in.Fh).file.Flush(during(interrupted), false))
}

func (s *server) Fsync(interrupted <-chan struct{}, in *fuse.FsyncIn) fuse.Status {
	return status(s.handle(in.Fh).file.Flush(during(interrupted), true))
}

func (s *server) Release(_ <-chan struct{}, in *fuse.ReleaseIn) { s.release(in.Fh) }

func (s *server) release(id uint64) {
	s.mu.Lock()
	h := s.handles[id]
	delete(s.handles, id)
	h.node.open = slices.DeleteFunc(h.node.open, func(other *handle) bool { return other == h })
	s.mu.Unlock()
	if h.file != nil {
		h.busy.Lock()
		defer h.busy.Unlock()
		h.file.Release(s.ctx)
		s.locks.end(func(_ lockKey, o *holder) bool { return o.handle == h })
	}
}

// releaseAll is for a mount that went away before its last releases were sent.
func (s *server) releaseAll() {
	s.mu.Lock()
	ids := slices.Sorted(maps.Keys(s.handles))
	s.mu.Unlock()
	for _, id := range ids {
		s.release(id)
	}
}
