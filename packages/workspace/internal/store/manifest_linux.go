package store

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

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
	chunks, err := s.readChunks(m.Chunks)
	if err != nil {
		return tree.Snapshot{}, err
	}
	r, snapshot := records{chunks: chunks}, tree.Snapshot{Taken: m.Taken}
	for _, chunk := range chunks {
		r.left += len(chunk)
	}
	for r.left > 0 {
		var root tree.Node
		if !r.read(&root) {
			return tree.Snapshot{}, errDamaged
		}
		snapshot.Roots = append(snapshot.Roots, root)
	}
	return snapshot, nil
}

func (s Store) readChunks(digests []tree.Digest) ([][]byte, error) {
	chunks, faults := make([][]byte, len(digests)), make([]error, len(digests))
	Each(len(digests), func(i int) {
		chunks[i], faults[i] = os.ReadFile(s.Path(digests[i]))
		if faults[i] == nil && sha256.Sum256(chunks[i]) != digests[i] {
			faults[i] = errDamaged
		}
	})
	for _, err := range faults {
		if err != nil {
			return nil, fmt.Errorf("read a checkpoint: %w", err)
		}
	}
	return chunks, nil
}

type records struct {
	chunks [][]byte
	left   int
}

// next reads one record, and returns the number of its entries.
func (r *records) next(n *tree.Node) (entries int, ok bool) {
	for len(r.chunks) > 0 && len(r.chunks[0]) == 0 {
		r.chunks = r.chunks[1:]
	}
	if len(r.chunks) == 0 || len(r.chunks[0]) < recordSize {
		return 0, false
	}
	b := r.chunks[0]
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
	r.chunks[0], r.left = b[end:], r.left-end
	return int(order.Uint32(b[12:])), true
}

// read reads a node with all that is in it.
func (r *records) read(n *tree.Node) bool {
	entries, ok := r.next(n)
	if !ok || entries > r.left/recordSize {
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
	chunks, err := s.readChunks([]tree.Digest{chunk})
	if err != nil {
		return 0, err
	}
	r := records{chunks: chunks, left: len(chunks[0])}
	size = int64(r.left)
	for r.left > 0 {
		var n tree.Node
		if _, ok := r.next(&n); !ok {
			return 0, errDamaged
		}
		visit(&n)
	}
	return size, nil
}

// Each calls do for every number below n, with a goroutine for each processor.
func Each(n int, do func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(n); i = next.Add(1) - 1 {
				do(int(i))
			}
		})
	}
	workers.Wait()
}
