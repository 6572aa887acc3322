package dbhost

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// span is the bytes that one of SQLite's locks is taken on, as its file format has them.
type span struct{ start, length int64 }

const pendingByte = 0x40000000

var (
	reserved  = span{pendingByte + 1, 1}
	shared    = span{pendingByte + 2, 510}
	exclusive = span{pendingByte, 512}
)

// database is an open database, whose locks last until it is closed. If it could not
// be opened, it gets no lock and sees none.
type database struct {
	*os.File
	writable bool
}

func openDatabase(path string) database {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		file, _ = os.Open(path) // the door says why it cannot
	}
	return database{file, err == nil}
}

func (d database) isWAL() bool {
	const readVersion, wal = 19, 2
	var version [1]byte
	_, _ = d.ReadAt(version[:], readVersion) // an empty database has no log
	return version[0] == wal
}

func (d database) take(kind int16, at span) bool {
	return unix.FcntlFlock(d.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: at.start, Len: at.length}) == nil
}

// await gives up after a second. Nothing is trusted because of the lock.
func (d database) await(kind int16, at span) {
	for tries := 0; d.File != nil && tries < 500 && !d.take(kind, at); tries++ {
		time.Sleep(2 * time.Millisecond)
	}
}

func (d database) heldByOther(at span) bool {
	lock := unix.Flock_t{Type: unix.F_WRLCK, Start: at.start, Len: at.length}
	return unix.FcntlFlock(d.Fd(), unix.F_OFD_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}
