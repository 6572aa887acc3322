package l4

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Gather returns the document with the blanks of its level-4 fragments among its
// own, and without those fragments. Lists add up, the lower cap holds, and two
// answers to any other blank must agree.
func Gather(doors policy.Vocabularies, role *policy.Role) (*policy.Role, error) {
	whole := *role
	b := &whole.Blanks
	for i, f := range role.With {
		more := f.Blanks
		if more == nil {
			continue
		}
		for _, word := range []struct {
			key  string
			have *string
			more string
		}{
			{"workspace", &b.Workspace, more.Workspace}, {"output", &b.Output, more.Output}, {"subcommand", &b.Subcommand, more.Subcommand},
		} {
			*word.have = cmp.Or(*word.have, word.more)
			if word.more != "" && word.more != *word.have {
				return nil, policy.Errorf(fmt.Sprintf("/with/%d/blanks/%s", i, word.key), "is %q, but is %q already", word.more, *word.have)
			}
		}
		for _, key := range doors.Keys(policy.InBlanks, policy.InBudget) {
			if err := gatherKey(&b.Keys, more.Keys, key); err != nil {
				return nil, policy.Errorf(fmt.Sprintf("/with/%d/blanks/%s", i, key.Name), "%v", err)
			}
		}
		b.Sites, b.Secrets = append(slices.Clip(b.Sites), more.Sites...), append(slices.Clip(b.Secrets), more.Secrets...)
		b.MemoryMB, b.Pids, b.Seconds = lower(b.MemoryMB, more.MemoryMB), lower(b.Pids, more.Pids), lower(b.Seconds, more.Seconds)
	}
	whole.With = slices.DeleteFunc(slices.Clone(role.With), func(f policy.Fragment) bool { return f.Level == 4 })
	if len(whole.With) == 0 && len(role.With) > 0 {
		whole.With = nil
	}
	return &whole, nil
}

// gatherKey is [Gather] for one of a door's blanks.
func gatherKey(keys *policy.Keys, more policy.Keys, key policy.Key) error {
	have, next := (*keys)[key.Name], more[key.Name]
	switch limit, word := (policy.Field[*int64]{Name: key.Name}), (policy.Field[string]{Name: key.Name}); {
	case next == nil:
	case have == nil:
		policy.Field[jsontext.Value]{Name: key.Name}.Set(keys, next)
	case key.Place == policy.InBudget:
		limit.Set(keys, lower(limit.Get(*keys), limit.Get(more)))
	case have.Kind() != '"':
		return errors.New("is filled already")
	case word.Get(more) != word.Get(*keys):
		return fmt.Errorf("is %q, but is %q already", word.Get(more), word.Get(*keys))
	}
	return nil
}

// lower returns the tighter of two caps, of which zero is none.
func lower(a, b *int64) *int64 {
	if a == nil || b != nil && *b > 0 && (*a == 0 || *b < *a) {
		return b
	}
	return a
}
