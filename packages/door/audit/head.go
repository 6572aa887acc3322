package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// head is the last line written. It is kept in a file beside the log, so that
// lines cut from a log that never closed are still missed. The writer holds a
// lock on that file for as long as it lives.
type head struct {
	seq  int64
	hash policy.Hash
}

func headPath(log string) string { return strings.TrimSuffix(log, ".jsonl") + ".head" }

func (h head) text() []byte {
	return append(strconv.AppendInt(make([]byte, 0, 96), h.seq, 10), " "+string(h.hash)+"\n"...)
}

// readHead returns the zero head for a log that has none.
func readHead(log string) (head, error) {
	// A read can overlap the writer's update, so two in a row must agree.
	var text []byte
	for range 100 {
		again, err := os.ReadFile(headPath(log))
		if errors.Is(err, fs.ErrNotExist) {
			return head{}, nil
		} else if err != nil {
			return head{}, err
		}
		if text != nil && bytes.Equal(text, again) {
			break
		}
		text = again
	}
	var h head
	if _, err := fmt.Sscanf(string(text), "%d %s\n", &h.seq, &h.hash); err != nil && len(text) > 0 {
		return head{}, fmt.Errorf("%s is damaged: %w", headPath(log), err)
	}
	return h, nil
}

// running reports whether the log's writer is alive.
func running(log string) bool {
	mark, err := os.Open(headPath(log))
	if err != nil {
		return false
	}
	defer mark.Close()
	return locked(mark)
}
