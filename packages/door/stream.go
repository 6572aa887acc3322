package door

import (
	"io"
	"net/http"
	"time"
)

// stream answers with what the reply's Stream writes, as it is written.
func stream(w http.ResponseWriter, reply Reply) {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Time{}) // fails only on a closed connection, as the writes then do
	w.Header()["Content-Type"] = []string{reply.ContentType}
	w.WriteHeader(reply.Status)
	if reply.Stream(flushed{w, control}) != nil {
		panic(http.ErrAbortHandler) // the peer sees a reply without its end
	}
}

type flushed struct {
	to      io.Writer
	control *http.ResponseController
}

func (f flushed) Write(p []byte) (int, error) {
	n, err := f.to.Write(p)
	if err == nil {
		err = f.control.Flush()
	}
	return n, err
}
