package recording

import (
	"io"

	"github.com/go-json-experiment/json"
)

// playback reads a reply's body from the file, a piece at a time.
type playback struct {
	file   io.ReaderAt
	reply  *reply
	next   int
	unread []byte
}

func (b *playback) Read(p []byte) (int, error) {
	for len(b.unread) == 0 {
		switch {
		case b.next < len(b.reply.pieces):
		case b.reply.end == nil:
			return 0, io.ErrUnexpectedEOF
		default:
			return 0, io.EOF
		}
		piece := b.reply.pieces[b.next]
		var e event
		if err := json.UnmarshalRead(io.NewSectionReader(b.file, piece.at, int64(piece.size)), &e); err != nil {
			return 0, err
		}
		b.unread = e.Data
		b.next++
	}
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	return n, nil
}

func (*playback) Close() error { return nil }
