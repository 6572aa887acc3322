package mount

import "github.com/hanwen/go-fuse/v2/fuse"

func (s *server) OpenDir(_ <-chan struct{}, in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	entries, err := s.tree.List(s.pathOf(in.NodeId, ""))
	if err != nil {
		return status(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	out.Fh = s.keep(&handle{node: s.byID[in.NodeId], entries: entries})
	return fuse.OK
}

func (s *server) ReadDir(_ <-chan struct{}, in *fuse.ReadIn, out *fuse.DirEntryList) fuse.Status {
	entries := s.handle(in.Fh).entries
	for i := in.Offset; i < uint64(len(entries)); i++ {
		entry := entries[i]
		entry.Off = i + 1
		if !out.AddDirEntry(entry) {
			break
		}
	}
	return fuse.OK
}

func (s *server) ReleaseDir(in *fuse.ReleaseIn) { s.release(in.Fh) }

func (s *server) FsyncDir(<-chan struct{}, *fuse.FsyncIn) fuse.Status { return fuse.OK }
