package recording

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
)

const (
	maxPiece = 64 << 10
	maxLine  = 16 << 20
)

// Player answers requests from a recording, which it indexes and leaves on disk.
// It is safe for concurrent use. The zero value has no replies.
type Player struct {
	file io.ReaderAt

	mu      sync.Mutex // guards each reply's played
	replies map[key][]*reply
}

type reply struct {
	head   event
	pieces []span
	end    *end // nil if the reply was cut short
	played bool
}

// span is where a line lies in the file.
type span struct {
	at   int64
	size int
}

// NewPlayer refuses a file that is not wholly a recording of a version that it knows.
func NewPlayer(file io.ReaderAt) (*Player, error) {
	lines := bufio.NewScanner(io.NewSectionReader(file, 0, math.MaxInt64))
	lines.Buffer(nil, maxLine)
	var h header
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &h) != nil || h.Format != formatName {
		return nil, errors.New("it is not a recording")
	} else if h.Version != formatVersion {
		return nil, fmt.Errorf("it has version %d, and this release reads version %d", h.Version, formatVersion)
	}
	p, open := &Player{file: file, replies: map[key][]*reply{}}, map[int64]*reply{}
	at := int64(len(lines.Bytes())) + 1
	for number := 2; lines.Scan(); number++ {
		line := span{at, len(lines.Bytes())}
		at += int64(line.size) + 1
		var e event
		err := json.Unmarshal(lines.Bytes(), &e, json.RejectUnknownMembers(true))
		switch r := open[e.ID]; {
		case err == nil && r == nil && e.Request != nil && e.Status >= 100 && e.Status <= 999:
			open[e.ID] = &reply{head: e}
			p.replies[*e.Request] = append(p.replies[*e.Request], open[e.ID])
		case err == nil && r != nil && e.Data != nil:
			r.pieces = append(r.pieces, line)
		case err == nil && r != nil && e.End != nil:
			r.end = e.End
			delete(open, e.ID)
		default:
			return nil, fmt.Errorf("its line %d is damaged", number)
		}
	}
	return p, lines.Err()
}

// RoundTrip reads the request's body, and answers at once.
func (p *Player) RoundTrip(request *http.Request) (*http.Response, error) {
	sent := newDigest(request.Body)
	if request.Body != nil {
		defer request.Body.Close()
		if _, err := io.Copy(io.Discard, sent); err != nil {
			return nil, err
		}
	}
	k := keyOf(request)
	r := p.choose(k, sent.sum())
	switch {
	case r == nil:
		return nil, fmt.Errorf("the recording has no reply to this %s of %s", k.Method, k.URL)
	case r.head.Status < http.StatusOK:
		return nil, errors.New("a recording holds no WebSocket's messages")
	}
	response := &http.Response{StatusCode: r.head.Status, Header: http.Header{}, ContentLength: -1, Request: request, Body: &playback{file: p.file, reply: r}}
	if r.head.Header != nil {
		response.Header = http.Header(r.head.Header).Clone()
	}
	if length, err := strconv.ParseInt(response.Header.Get("Content-Length"), 10, 64); err == nil {
		response.ContentLength = length
	}
	if r.end != nil {
		response.Trailer = http.Header(r.end.Trailer).Clone()
	}
	return response, nil
}

// choose takes the replies to an equal body in their order, and then repeats the
// last. A body that was never sent, as one with a new id or time, gets the next
// reply that is unplayed.
func (p *Player) choose(k key, sent string) *reply {
	p.mu.Lock()
	defer p.mu.Unlock()
	all := p.replies[k]
	equal := slices.DeleteFunc(slices.Clone(all), func(r *reply) bool { return r.end == nil || r.end.Sent != sent })
	if len(equal) > 0 {
		all = equal
	}
	if i := slices.IndexFunc(all, func(r *reply) bool { return !r.played }); i >= 0 {
		all[i].played = true
		return all[i]
	} else if len(equal) > 0 {
		return equal[len(equal)-1]
	}
	return nil
}
