package rules

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/door/rows"
	"github.com/sharness-ai/sharness-go/packages/door/secrets"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/llm/internal/api"
	llmrules "github.com/sharness-ai/sharness-go/packages/llm/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Holds reports whether a reply, as far as it has come, must wait for [Set.Judge].
func (s *Set) Holds(lane string, reply *api.Reply) bool {
	return lane == llmrules.Quarantine || reply.Calling && (s.byOp[llmrules.OpUse] != nil || s.covering(llmrules.OpTools, lane) != nil)
}

// Judge holds a whole reply to the rows about calls of tools, and about answers.
// offered names the request's tools.
func (s *Set) Judge(ctx context.Context, lane string, offered []string, reply *api.Reply) error {
	if lane == llmrules.Quarantine {
		return s.judgeAnswers(ctx, reply)
	}
	pins := s.covering(llmrules.OpTools, lane)
	for _, call := range reply.Calls {
		for _, row := range pins {
			if !policy.Listed(row.Where.Names, call.Name) && !slices.Contains(offered, call.Name) {
				return wire.Deny(row.String(), "the model called %.64q, which is not listed", call.Name)
			}
		}
		arguments := call.Arguments
		if len(arguments) == 0 {
			arguments = []byte("{}")
		}
		if err := s.decide(ctx, llmrules.OpUse, "/"+call.Name, arguments); err != nil {
			return withoutDetail(err, fmt.Sprintf("a call of %.64q", call.Name))
		}
	}
	return nil
}

func (s *Set) judgeAnswers(ctx context.Context, reply *api.Reply) error {
	if reply.Calling || reply.Texts == nil {
		return wire.Deny(s.byOp[llmrules.OpAnswer][0].String(), "the quarantined model called a tool, or gave no answer")
	}
	for _, text := range reply.Texts {
		if err := s.decide(ctx, llmrules.OpAnswer, llmrules.Quarantine, []byte(text.String())); err != nil {
			return withoutDetail(err, "the quarantined model's answer")
		}
	}
	for _, text := range reply.Texts {
		s.values.add(text.String())
	}
	return nil
}

func (s *Set) decide(ctx context.Context, op policy.Op, resource string, content []byte) error {
	match, err := s.content.Admit(policy.RoleApp, op, resource)
	if err != nil {
		return err
	}
	facts := rows.Facts{Body: io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), Secret: secrets.Find(content)}
	return match.Decide(ctx, rows.Act{Lock: new(sync.Mutex), Inspect: func() (rows.Facts, error) { return facts, nil }, Do: func() error { return nil }})
}

// withoutDetail drops a verdict's detail, which would show the app what is withheld.
func withoutDetail(err error, what string) error {
	v, ok := errors.AsType[wire.Verdict](err)
	if !ok {
		return err
	}
	return wire.Deny(v.Row, "%s is withheld: %s", what, v.Reason)
}

// maxValues bounds the answers that are remembered. The oldest gives way.
const maxValues = 1 << 16

// values are the hashes of the quarantined model's answers that fitted.
type values struct {
	mu    sync.Mutex
	known map[string]bool
	order []string
}

func (v *values) add(text string) {
	key := hash([]byte(strings.TrimSpace(text)))
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.known == nil {
		v.known = map[string]bool{}
	}
	if !v.known[key] {
		v.known[key], v.order = true, append(v.order, key)
	}
	if len(v.order) > maxValues {
		delete(v.known, v.order[0])
		v.order = v.order[1:]
	}
}

func (v *values) has(text string) bool {
	key := hash([]byte(strings.TrimSpace(text)))
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.known[key]
}
