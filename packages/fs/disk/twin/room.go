package twin

import (
	"bytes"
	"errors"
	"sync"
)

var errFull = errors.New("the twin's memory is full")

// room is the capacity that is left.
type room struct {
	mu   sync.Mutex
	free int64
}

// take claims n bytes, or gives them back if n is negative.
func (r *room) take(n int64) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if n > r.free {
		return errFull
	}
	r.free -= n
	return nil
}

// spool is a large body on its way in.
type spool struct {
	room *room
	data []byte
}

func (s *spool) Write(p []byte) (int, error) {
	if err := s.room.take(int64(len(p))); err != nil {
		return 0, err
	}
	s.data = append(s.data, p...)
	return len(p), nil
}

func (s *spool) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(s.data).ReadAt(p, offset)
}

func (s *spool) Close() error { return s.room.take(-int64(len(s.data))) }
