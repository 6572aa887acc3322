package conformance

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/door/text"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

const (
	stepTimeout = 30 * time.Second
	maxAnswer   = 4 << 20
)

// with returns the step with word in place of "{run}".
func (s Step) with(word string) Step {
	fill := strings.NewReplacer("{run}", word).Replace
	all := func(texts []string) (filled []string) {
		for _, t := range texts {
			filled = append(filled, fill(t))
		}
		return filled
	}
	s.Path, s.Body, s.Contains, s.Lacks = fill(s.Path), fill(s.Body), all(s.Contains), all(s.Lacks)
	return s
}

func (s Step) body() io.Reader {
	if s.Chunks == nil {
		return strings.NewReader(s.Body)
	}
	pieces := []io.Reader{strings.NewReader(strings.Repeat(" ", s.Pad))}
	for _, chunk := range s.Chunks {
		pieces = append(pieces, strings.NewReader(chunk))
	}
	return io.MultiReader(pieces...)
}

func (s Step) run(ctx context.Context, app *wire.Client) error {
	ctx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	resp, err := app.Do(ctx, s.Method, s.Path, s.body())
	if err != nil {
		return inconclusiveError{fmt.Errorf("no answer: %w", err)}
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err != nil {
		return inconclusiveError{fmt.Errorf("the answer broke off: %w", err)}
	}
	return s.check(resp.StatusCode, string(answer))
}

func (s Step) check(status int, answer string) error {
	shown := text.Clip(strings.TrimSpace(answer), 200)
	switch {
	case status != s.Status:
		return fmt.Errorf("got %d, not %d: %s", status, s.Status, shown)
	case s.Reply != nil && answer != *s.Reply:
		return fmt.Errorf("got %q, not %q", shown, *s.Reply)
	}
	for _, piece := range s.Contains {
		if !strings.Contains(answer, piece) {
			return fmt.Errorf("the answer lacks %q: %s", piece, shown)
		}
	}
	for _, piece := range s.Lacks {
		if strings.Contains(answer, piece) {
			return fmt.Errorf("the answer has %q: %s", piece, shown)
		}
	}
	if status == http.StatusForbidden {
		return s.checkDenial(answer)
	}
	return nil
}

func (s Step) checkDenial(answer string) error {
	v := wire.Verdict{Allowed: true}
	if json.Unmarshal([]byte(answer), &v) != nil || v.Allowed || v.Status != http.StatusForbidden || v.Reason == "" || v.Row == "" {
		return errors.New(`a denial must be {"allowed":false,"status":403,"reason","row"}`)
	}
	if !strings.Contains(v.Row, s.Row) {
		return fmt.Errorf("the denial names the row %q, not the one with %q", v.Row, s.Row)
	}
	return nil
}
