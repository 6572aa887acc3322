package audit

import (
	"errors"
	"os"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/text"
)

// Log is a log being written. It is safe for concurrent use.
type Log struct {
	mu   sync.Mutex
	file *os.File
	mark *os.File
	last head
	err  error // after a failed write nothing more is chained
}

// Create starts a log at path, which must not exist, in a folder that does.
func Create(path string, header Header) (*Log, error) {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL
	mark, err := os.OpenFile(headPath(path), flags, 0o600)
	if err != nil {
		return nil, err
	}
	l := &Log{mark: mark}
	if err = lock(mark); err == nil {
		l.file, err = os.OpenFile(path, flags|os.O_APPEND, 0o600)
	}
	if err != nil {
		return nil, errors.Join(err, mark.Close(), os.Remove(mark.Name()))
	}
	header.ID = text.Clip(header.ID, maxField)
	header.Command = text.Clip(header.Command, maxField)
	if err := l.write(Line{Open: &Opening{formatVersion, time.Now().UTC(), header}}); err != nil {
		return nil, errors.Join(err, l.file.Close(), mark.Close())
	}
	return l, nil
}

// Append adds an entry, with the present time if it has none. The line reaches
// the kernel before Append returns; it is not synced to the disk.
func (l *Log) Append(e Entry) error {
	e = e.Clipped()
	l.mu.Lock()
	defer l.mu.Unlock()
	if e.Time.IsZero() {
		e.Time = time.Now()
	}
	e.Time = e.Time.UTC()
	return l.write(Line{Entry: &e})
}

// Close writes the closing line, with the session's exit status.
func (l *Log) Close(exit int) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.write(Line{Close: &Closing{time.Now().UTC(), exit}})
	l.err = os.ErrClosed
	return errors.Join(err, l.file.Close(), l.mark.Close())
}

func (l *Log) write(line Line) error {
	if l.err != nil {
		return l.err
	}
	line.Seq, line.Prev = l.last.seq+1, l.last.hash
	data, hash, err := line.seal()
	if err != nil {
		return err
	}
	l.last = head{line.Seq, hash}
	_, l.err = l.file.Write(data)
	if l.err == nil {
		_, l.err = l.mark.WriteAt(l.last.text(), 0)
	}
	return l.err
}
