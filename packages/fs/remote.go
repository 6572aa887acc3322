package fsdoor

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"time"
)

// Remote is a [Target] that other processes change too, so that the door's own
// locks cannot keep a file still.
type Remote interface {
	// During returns the target for one request. Its Write, and an Append that rewrites the file,
	// fail with [ErrChanged] unless the path is as its Open last found it, and so does a read
	// of content that is gone. The door then has the rows judge the request afresh.
	During(ctx context.Context) Target
}

// Pager is a [Target] whose folders may be too large to list at once.
type Pager interface {
	// ListFrom yields a folder's entries in the order of names, and stops at an
	// error. It may leave out the names before from, and a file of that name.
	ListFrom(folder, from string) iter.Seq2[Info, error]
}

// ErrChanged says that a call of a [Remote] did nothing, because another writer came first.
var ErrChanged = errors.New("another writer changed the file")

const (
	maxTries = 64
	maxPause = 250 * time.Millisecond
)

func (s *service) during(ctx context.Context) *service {
	if remote, ok := s.target.(Remote); ok {
		s = new(*s)
		s.target = remote.During(ctx)
	}
	return s
}

// retryAfterChange pauses for a random, growing time, so that rival writers fall out of step.
func retryAfterChange(ctx context.Context) func(error) bool {
	tries := 0
	return func(err error) bool {
		tries++
		if tries == maxTries || !errors.Is(err, ErrChanged) {
			return false
		}
		select {
		case <-time.After(rand.N(min(time.Duration(tries)*10*time.Millisecond, maxPause))):
			return true
		case <-ctx.Done():
			return false
		}
	}
}
