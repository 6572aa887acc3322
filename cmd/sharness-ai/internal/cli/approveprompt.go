package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
)

const watchInterval = 300 * time.Millisecond

// prompt shows questions, and on a terminal takes the answers.
type prompt struct {
	out io.Writer
	// lines is nil if it only shows.
	lines func() <-chan string
	ended bool
}

func newPrompt(out io.Writer, asks bool) *prompt {
	p := &prompt{out: out}
	if asks {
		p.lines = sync.OnceValue(typedLines)
	}
	return p
}

func typedLines() <-chan string {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			lines <- input.Text()
		}
	}()
	return lines
}

func (p *prompt) show(ctx context.Context, w waiting) error {
	if p.ended {
		return nil
	}
	fmt.Fprintf(p.out, "%s  %v\n  row: %s\n", say.Plain(w.Request), w.Question, say.Plain(w.Row))
	if p.lines == nil {
		return nil
	}
	replies, choices := map[string]reply{"y": {allow: true}, "yes": {allow: true}}, "[y/N]"
	if w.Recurring {
		always := reply{allow: true, always: true}
		replies["a"], replies["always"], replies["never"] = always, always, reply{always: true}
		choices = "[y]es, once / [a]lways in this session / [N]o / never:"
	}
	fmt.Fprintf(p.out, "  allow it? %s ", choices)
	line, open := <-p.lines()
	p.ended = !open
	if p.ended {
		return nil
	}
	return w.answer(ctx, p.out, replies[strings.ToLower(strings.TrimSpace(line))])
}

// watch shows each question once, until it is interrupted or its input ends.
func (p *prompt) watch(ctx context.Context, session string) error {
	say.Line(os.Stderr, "watching for requests; ctrl-C ends it")
	for shown := map[string]bool{}; !p.ended; p.idle() {
		all, err := allWaiting(ctx, session, io.Discard)
		if err != nil {
			return err
		}
		open := map[string]bool{}
		for _, w := range all {
			open[w.Request] = true
			if shown[w.Request] {
				continue
			} else if err := p.show(ctx, w); err != nil {
				say.Line(os.Stderr, "%v", err)
			}
		}
		shown = open
	}
	return nil
}

// idle drops what is typed while no question is shown, so that it answers no later one.
func (p *prompt) idle() {
	var lines <-chan string
	if p.lines != nil {
		lines = p.lines()
	}
	for over := time.After(watchInterval); !p.ended; {
		select {
		case _, open := <-lines:
			p.ended = !open
		case <-over:
			return
		}
	}
}
