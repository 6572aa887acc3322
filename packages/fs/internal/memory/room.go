package memory

import (
	"io"
	"sync"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// Capacity is the capacity that is left.
type Capacity struct {
	full error
	mu   sync.Mutex
	free int64
}

// NewCapacity returns room for so many bytes. What does not fit fails with full.
func NewCapacity(capacity int64, full error) *Capacity { return &Capacity{full: full, free: capacity} }

// Spool returns a spool that takes room until it is closed.
func (r *Capacity) Spool() fsdoor.Spool { return &spool{room: r} }

// take claims n bytes, or gives them back if n is negative.
func (r *Capacity) take(n int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n > r.free {
		return r.full
	}
	r.free -= n
	return nil
}

// blockSize is that of a spool's pieces. One slice that grew would take several times its room.
const blockSize = 64 << 10

// spool is a large body on its way in.
type spool struct {
	room   *Capacity
	blocks []*[blockSize]byte
	size   int64
}

func (s *spool) Write(p []byte) (n int, _ error) {
	if err := s.room.take(int64(len(p))); err != nil {
		return 0, err
	}
	for n < len(p) {
		if s.size%blockSize == 0 {
			s.blocks = append(s.blocks, new([blockSize]byte))
		}
		copied := copy(s.blocks[s.size/blockSize][s.size%blockSize:], p[n:])
		n, s.size = n+copied, s.size+int64(copied)
	}
	return n, nil
}

func (s *spool) ReadAt(p []byte, offset int64) (n int, _ error) {
	for n < len(p) {
		at := offset + int64(n)
		if at >= s.size {
			return n, io.EOF
		}
		start := at - at%blockSize
		n += copy(p[n:], s.blocks[at/blockSize][at-start:min(blockSize, s.size-start)])
	}
	return n, nil
}

func (s *spool) Close() error { return s.room.take(-s.size) }
