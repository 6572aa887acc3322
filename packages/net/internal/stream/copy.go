package stream

import (
	"errors"
	"io"
)

// bulk is the size of read from which a connection is spliced.
const bulk = 16 << 10

// Copy passes on everything up to the end of src.
//
// On Linux io.Copy splices between sockets, but it holds a 1 MiB pipe while it waits,
// and fs.pipe-user-pages-soft gives a user only 64 of those for all programs. So Copy
// reads and writes until a read fills its buffer, and idle connections never take one.
func Copy(dst, src *Conn) error {
	buffer := make([]byte, bulk)
	for {
		n, err := src.Read(buffer)
		if n > 0 {
			if _, err := dst.Write(buffer[:n]); err != nil {
				return err
			}
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case n == bulk && len(src.unread) == 0:
			_, err = io.Copy(dst.Conn, src.Conn)
			return err
		}
	}
}
