package mount

import (
	"slices"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// maxKeptListing is the most entries that the kernel is asked to remember of a folder.
const maxKeptListing = 64

func (s *server) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	entries, err := s.tree.List(s.pathOf(in.NodeId, ""))
	if err != nil {
		return status(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.byID[in.NodeId]
	// Any open handle may fill the kernel's copy, so all of them must have the same entries.
	// The old copy is dropped here, since another caller may list the folder before this one wakes.
	kept := n.listed != nil && slices.Equal(entries, n.listed)
	if !kept && n.listers == 0 && len(entries) <= maxKeptListing && s.followed(n) {
		kept = n.listed == nil || s.kernel.forgetPages(n.id) == nil
	}
	if kept {
		out.OpenFlags, n.listed = fuse.FOPEN_CACHE_DIR|fuse.FOPEN_KEEP_CACHE, entries
	}
	n.listers++
	out.Fh = s.keep(&handle{node: n, entries: entries})
	return fuse.OK
}

func (s *server) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	entries := s.handle(in.Fh).entries
	for i := in.Offset; i < uint64(len(entries)); i++ {
		entry := entries[i]
		if entry.Off = i + 1; !out.AddDirEntry(entry) {
			break
		}
	}
	return fuse.OK
}

func (s *server) ReleaseDir(in *fuse.ReleaseIn) { s.release(in.Fh) }

func (s *server) FsyncDir(<-chan struct{}, *fuse.FsyncIn) fuse.Status { return fuse.OK }
