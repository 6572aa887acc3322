package store

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// Manifest is a stored snapshot. Each node is one record, a folder's comes before those
// of its entries, and the records are cut into objects at nodes that their inodes pick.
// So two manifests of one folder share every object but those near a change.
//
// A record has, in little-endian order: the mode, uid, gid and number of entries as
// 32 bits; the size, inode, mtime and ctime as 64; the digest; a byte for how the content
// is kept and one of flags; the name's length as 16 bits; and the name.
type Manifest struct {
	Taken  int64         `json:"taken"`
	Chunks []tree.Digest `json:"chunks"`
}

const (
	recordSize = 4*4 + 4*8 + sha256.Size + 2 + 2

	flagLinked = 1
	flagUnread = 2
)

var order = binary.LittleEndian

// endsChunk is true of one inode in 512, by Fibonacci hashing.
func endsChunk(inode uint64) bool { return inode*0x9e3779b97f4a7c15>>55 == 0 }

func appendRecord(b []byte, n *tree.Node) []byte {
	for _, field := range []uint32{n.Mode, n.UID, n.GID, uint32(len(n.Children))} {
		b = order.AppendUint32(b, field)
	}
	for _, field := range []uint64{uint64(n.Size), n.Inode, uint64(n.Mtime), uint64(n.Ctime)} {
		b = order.AppendUint64(b, field)
	}
	flags := byte(0)
	if n.Linked {
		flags |= flagLinked
	}
	if n.Unread {
		flags |= flagUnread
	}
	b = append(append(b, n.Digest[:]...), byte(n.Kept), flags)
	return append(order.AppendUint16(b, uint16(len(n.Name))), n.Name...)
}

// Save stores a snapshot, but not the content of its files.
func (s Store) Save(snapshot tree.Snapshot) (m Manifest, err error) {
	m.Taken = snapshot.Taken
	var chunk []byte
	flush := func() {
		var n tree.Node
		if err == nil && len(chunk) > 0 {
			err = s.Put(&n, chunk)
			m.Chunks = append(m.Chunks, n.Digest)
		}
		chunk = chunk[:0]
	}
	var add func(nodes []tree.Node)
	add = func(nodes []tree.Node) {
		for i := range nodes {
			chunk = appendRecord(chunk, &nodes[i])
			if endsChunk(nodes[i].Inode) {
				flush()
			}
			add(nodes[i].Children)
		}
	}
	add(snapshot.Roots)
	flush()
	return m, err
}

var errDamaged = errors.New("the list of a checkpoint's files is damaged")

// Load is the inverse of [Store.Save].
func (s Store) Load(m Manifest) (tree.Snapshot, error) {
	r, err := s.readChunks(m.Chunks...)
	if err != nil {
		return tree.Snapshot{}, err
	}
	snapshot := tree.Snapshot{Taken: m.Taken}
	for len(r) > 0 {
		var root tree.Node
		if !r.read(&root) {
			return tree.Snapshot{}, errDamaged
		}
		snapshot.Roots = append(snapshot.Roots, root)
	}
	return snapshot, nil
}

func (s Store) readChunks(digests ...tree.Digest) (records, error) {
	chunks := make([][]byte, len(digests))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, d := range digests {
		readers.Go(func() (err error) {
			chunks[i], err = os.ReadFile(s.Path(d))
			if err == nil && sha256.Sum256(chunks[i]) != d {
				return errDamaged
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, fmt.Errorf("read a checkpoint: %w", err)
	}
	return slices.Concat(chunks...), nil
}

// records are those that have not been read.
type records []byte

// next reads one record, and returns the number of its entries.
func (r *records) next(n *tree.Node) (entries int, ok bool) {
	b := *r
	if len(b) < recordSize {
		return 0, false
	}
	end := recordSize + int(order.Uint16(b[recordSize-2:]))
	if end > len(b) {
		return 0, false
	}
	n.Stat = tree.Stat{
		Mode: order.Uint32(b), UID: order.Uint32(b[4:]), GID: order.Uint32(b[8:]),
		Size: int64(order.Uint64(b[16:])), Inode: order.Uint64(b[24:]), Mtime: int64(order.Uint64(b[32:])), Ctime: int64(order.Uint64(b[40:])),
		Linked: b[81]&flagLinked != 0,
	}
	n.Digest, n.Kept, n.Unread, n.Name = tree.Digest(b[48:80]), tree.Storage(b[80]), b[81]&flagUnread != 0, string(b[recordSize:end])
	*r = b[end:]
	return int(order.Uint32(b[12:])), true
}

// read reads a node with all that is in it.
func (r *records) read(n *tree.Node) bool {
	entries, ok := r.next(n)
	if !ok || entries > len(*r)/recordSize {
		return false
	}
	if entries > 0 {
		n.Children = make([]tree.Node, entries)
	}
	for i := range n.Children {
		if !r.read(&n.Children[i]) {
			return false
		}
	}
	return true
}

// EachNode calls visit for each record of one of a manifest's chunks, and returns the chunk's size.
func (s Store) EachNode(chunk tree.Digest, visit func(*tree.Node)) (size int64, err error) {
	r, err := s.readChunks(chunk)
	if err != nil {
		return 0, err
	}
	size = int64(len(r))
	for len(r) > 0 {
		var n tree.Node
		if _, ok := r.next(&n); !ok {
			return 0, errDamaged
		}
		visit(&n)
	}
	return size, nil
}
