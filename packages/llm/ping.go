package llm

import (
	"time"

	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
)

const (
	pingEvery = 15 * time.Second
	// keepaliveEvery spares most replies an event on which older clients of Responses
	// fail. It is well within Codex's five minutes, for which only events count.
	keepaliveEvery = 8
)

// keepaliveWriter is a stream to the app that is kept alive while events are held back. Its
// methods are for one goroutine.
type keepaliveWriter struct {
	format api.Format
	write  func([]byte) error
	passed int
	// quit and done are nil unless pings are being sent.
	quit, done chan struct{}
}

// start sends pings until the next call of pass or stop.
func (p *keepaliveWriter) start() {
	if p.quit != nil {
		return
	}
	p.quit, p.done = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(p.done)
		for n := 1; ; n++ {
			select {
			case <-p.quit:
				return
			case <-time.After(pingEvery):
			}
			ping := p.format.Ping(p.passed)
			if p.format == api.Responses && n%keepaliveEvery != 0 {
				ping = api.Comment
			}
			if p.write([]byte(ping)) != nil {
				return // the next write fails too
			}
		}
	}()
}

func (p *keepaliveWriter) stop() {
	if p.quit != nil {
		close(p.quit)
		<-p.done
		p.quit, p.done = nil, nil
	}
}

func (p *keepaliveWriter) pass(text []byte) error {
	p.stop()
	p.passed++
	return p.write(text)
}
