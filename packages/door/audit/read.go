package audit

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"time"
)

const followInterval = 100 * time.Millisecond

// tamperError says where a log stops being what was written.
type tamperError struct {
	Line   int64
	Reason string
}

func (e *tamperError) Error() string { return fmt.Sprintf("line %d %s", e.Line, e.Reason) }

// Read yields a log's complete lines, checking the chain as it goes. An error,
// such as a break in the chain, is the last thing yielded.
func Read(path string) iter.Seq2[Line, error] {
	return lines(path, func() bool { return false })
}

// Follow is like [Read], but waits for more lines until the writer or ctx ends.
func Follow(ctx context.Context, path string) iter.Seq2[Line, error] {
	alive := true
	return lines(path, func() bool {
		if !alive {
			return false
		}
		// One more pass after the writer has gone picks up its last lines.
		alive = running(path)
		if !alive {
			return true
		}
		select {
		case <-ctx.Done():
			return false
		case <-time.After(followInterval):
			return true
		}
	})
}

// lines calls more at each end of file, to ask whether to read on.
func lines(path string, more func() bool) iter.Seq2[Line, error] {
	return func(yield func(Line, error) bool) {
		f, err := os.Open(path)
		if err != nil {
			yield(Line{}, err)
			return
		}
		defer f.Close()
		r := reader{in: bufio.NewReader(f)}
		for {
			line, err := r.next()
			if errors.Is(err, io.EOF) {
				if r.last.Close == nil && more() {
					continue
				}
				return
			}
			if !yield(line, err) || err != nil {
				return
			}
		}
	}
}

type reader struct {
	in      *bufio.Reader
	partial []byte
	last    Line
}

func (r *reader) next() (Line, error) {
	for {
		piece, err := r.in.ReadSlice('\n')
		r.partial = append(r.partial, piece...)
		switch {
		case r.last.Close != nil && len(r.partial) > 0:
			return Line{}, r.broken("follows the closing line")
		case len(r.partial) > maxLine:
			return Line{}, r.broken("is too long for a log line")
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil:
			return Line{}, err
		}
		data := r.partial
		r.partial = r.partial[:0]
		return r.link(data)
	}
}

func (r *reader) link(data []byte) (Line, error) {
	line, err := unseal(data)
	switch {
	case err != nil:
		return Line{}, r.broken(err.Error())
	case line.Seq != r.last.Seq+1:
		return Line{}, r.broken(fmt.Sprintf("was written as line %d: lines were removed, added or moved", line.Seq))
	case line.Prev != r.last.Hash:
		return Line{}, r.broken("does not follow the line before it: one of them was replaced")
	case (line.Open != nil) != (line.Seq == 1):
		return Line{}, r.broken("is out of place: a log has one opening line, its first")
	case line.Open != nil && line.Open.Version != formatVersion:
		return Line{}, fmt.Errorf("the log has format %d, and this program reads format %d", line.Open.Version, formatVersion)
	}
	r.last = line
	return line, nil
}

func (r *reader) broken(reason string) error { return &tamperError{r.last.Seq + 1, reason} }
