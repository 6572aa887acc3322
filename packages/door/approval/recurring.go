package approval

import (
	"slices"
	"time"
)

// The limits on recurring questions, which an app can raise by merely connecting.
// They leave a queue room for the others.
const (
	maxRecurring = MaxPending / 2
	maxPerMinute = 60
)

// recurring is what a queue keeps about those questions.
type recurring struct {
	// standing has the answers for the session, by identity.
	standing map[Question]bool
	waiting  int
	// raised has the times of those in the last minute that were not approved.
	raised []time.Time
}

// identity is what two questions have in common if one answer serves both.
func (q Question) identity() Question {
	q.ID, q.Seconds = 0, 0
	return q
}

// admit reports whether one more may wait.
func (r *recurring) admit(now time.Time) bool {
	r.raised = slices.DeleteFunc(r.raised, func(t time.Time) bool { return now.Sub(t) > time.Minute })
	if r.waiting >= maxRecurring || len(r.raised) >= maxPerMinute {
		return false
	}
	r.waiting++
	r.raised = append(r.raised, now)
	return true
}

func (r *recurring) settle(q Question, answer request) {
	r.waiting--
	if answer.Allow && len(r.raised) > 0 {
		r.raised = r.raised[1:]
	}
	if !answer.Stand {
		return
	}
	if r.standing == nil {
		r.standing = map[Question]bool{}
	}
	r.standing[q.identity()] = answer.Allow
}
