package memory

import (
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"testing"
	"testing/iotest"
)

var errFull = errors.New("full")

func TestASpoolGivesBackWhatItTook(t *testing.T) {
	for _, size := range []int{0, 1, blockSize, 2*blockSize + 7} {
		text := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(text) // never fails
		s := NewCapacity(1<<20, errFull).Spool()
		_, first := s.Write(text[:size/3])
		_, second := s.Write(text[size/3:])
		if err := errors.Join(first, second, iotest.TestReader(io.NewSectionReader(s, 0, int64(size)), text)); err != nil {
			t.Errorf("%d bytes: %.200v", size, err)
		}
	}
}

func TestAFullRoomTakesLittleMoreMemoryThanItsCapacity(t *testing.T) {
	const capacity = 32 << 20
	room, piece := NewCapacity(capacity, errFull), make([]byte, 32<<10)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s := room.Spool()
	for range capacity / len(piece) {
		if _, err := s.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	runtime.ReadMemStats(&after)
	if after.TotalAlloc-before.TotalAlloc > capacity+capacity/10 {
		t.Errorf("it allocated %d bytes", after.TotalAlloc-before.TotalAlloc)
	}
	if _, err := room.Spool().Write(piece[:1]); !errors.Is(err, errFull) {
		t.Errorf("one byte more: %v", err)
	}
	s.Close()
	if _, err := room.Spool().Write(piece); err != nil {
		t.Errorf("once the room is free: %v", err)
	}
}
