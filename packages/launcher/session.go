package launcher

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sharness-ai/sharness-go/packages/door/approval"
	"github.com/sharness-ai/sharness-go/packages/door/audit"
	"github.com/sharness-ai/sharness-go/packages/door/hook"
	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/attempt"
)

// maxRefusals bounds what is kept for the closing lines. The log has them all.
const maxRefusals = 100

// session is one launch, from its identities to its closing audit line.
type session struct {
	Launch
	name       string
	report     *Report
	mechanisms *policy.Mechanisms
	identities map[string]identity.PEM
	log        *audit.Log
	box        *sandbox.Sandbox
	appFiles   map[string][]byte    // for the app's session folder
	masks      []sandbox.MountPoint // what the masks lie on
	nodes      []*node
	byRole     map[string]*node
	runner     runner
	signals    chan os.Signal
	started    bool // the command may have run
	exit       int
	notices    notices
	// halted ends when the session is halted, with the reason as its cause.
	halted context.Context
	cancel context.CancelCauseFunc

	tokens, keptBack atomic.Int64

	mu      sync.Mutex // guards the rest
	queue   *approval.Queue
	refused []audit.Entry
	shown   map[string]time.Time // when each lifted mask was last judged
	seen    map[string]bool
	// attempts and privateWrites are what the sandboxes saw, added as each one ends.
	attempts      attempt.List
	privateWrites []sandbox.PrivateWrite
}

func newSession(l Launch, report *Report) *session {
	halted, cancel := context.WithCancelCause(context.Background())
	return &session{
		Launch: l, name: audit.NewSession(), report: report, mechanisms: report.mechanisms, exit: ExitRefused,
		signals: make(chan os.Signal, 16), seen: map[string]bool{}, shown: map[string]time.Time{}, halted: halted, cancel: cancel,
	}
}

func (s *session) dir() string { return s.Host.State.Session(s.name) }

// open mints the identities, whose CA's key does not outlive it, and starts the log. It notes
// what the app can write: own by itself, and all with what it can through a door.
func (s *session) open(own, all []string) (err error) {
	if len(s.report.nodes) > 0 {
		roles := []string{policy.RoleLauncher}
		for _, p := range s.mechanisms.Processes {
			roles = append(roles, p.Role)
		}
		if s.identities, err = identity.Mint(s.name, s.mechanisms.Manifest, roles...); err != nil {
			return err
		}
	}
	for _, path := range own {
		if err := s.Host.State.MarkWritten(path); err != nil {
			return err
		}
	}
	if err = os.MkdirAll(s.dir(), 0o700); err == nil {
		s.log, err = audit.Create(filepath.Join(s.dir(), audit.FileName), audit.Header{
			Session: s.name, ID: s.Chain[0].ID(), Policy: s.Chain[0].Hash(),
			Command: filepath.Base(s.Command[0]), // the arguments may hold secrets
		})
	}
	if err != nil {
		os.RemoveAll(s.dir()) // an empty log would read as one that was cut
		return StateError(fmt.Errorf("start the audit log: %w", err))
	}
	if err := s.Host.Inputs().Begin(s.name, all); err != nil {
		return StateError(err)
	}
	return nil
}

// prune removes old sessions while the command runs. It returns a function that waits for that.
func (s *session) prune() (wait func()) {
	pruned := make(chan error, 1)
	go func() { pruned <- s.Host.State.Prune(time.Now()) }()
	return func() {
		if err := <-pruned; err != nil {
			s.tell("old sessions are not removed: " + err.Error())
		}
	}
}

// record logs a node's verdict. A session that cannot be logged does not go on.
func (s *session) record(e audit.Entry) {
	if err := s.log.Append(e); err != nil {
		s.halt(fmt.Errorf("the command was stopped, because the audit log cannot be written: %w", err))
	}
	s.tokens.Add(e.Tokens)
	s.keptBack.Add(int64(e.Secrets))
	s.mu.Lock()
	defer s.mu.Unlock()
	// A model is one resource, whatever it is refused. Refusals that one flag would allow are one.
	if key := e.Role + " " + e.Resource + " " + cmp.Or(e.Hint, e.Reason); !e.Allowed && !s.seen[key] && len(s.refused) < maxRefusals {
		s.seen[key] = true
		s.refused = append(s.refused, e)
	}
}

// halt ends the command, for a reason of the session's own.
func (s *session) halt(reason error) {
	s.cancel(reason)
	s.box.Kill()
}

// ask puts a question to the person. The queue opens with the first one.
func (s *session) ask(ctx context.Context, q approval.Question) bool {
	s.mu.Lock()
	if ctx.Err() != nil { // its node has ended, and the session may have: nothing would close a new queue
		s.mu.Unlock()
		return false
	}
	var err error
	if s.queue == nil {
		s.queue, err = approval.Open(s.dir(), s.announce)
	}
	queue := s.queue
	s.mu.Unlock()
	if err != nil {
		s.tell("a request that needs approval is refused: " + err.Error())
		return false
	}
	defer s.asking()()
	return queue.Ask(ctx, q)
}

// failure returns the first reason for which the session was halted, or nil.
func (s *session) failure() error { return context.Cause(s.halted) }

func (s *session) close() {
	s.stopDoors()
	if s.box != nil {
		s.box.Close()
	}
	s.mu.Lock()
	queue := s.queue
	s.mu.Unlock()
	if queue != nil {
		queue.Close()
	}
	for _, h := range hooksOf[hook.Closer](&s.report.binding) {
		h.Close()
	}
	s.Host.Workspace.End(s.started, func(change, why string) {
		_ = s.log.Append(audit.Entry{Role: policy.RoleLauncher, Subject: policy.RoleApp, Op: "hold", Resource: change, Reason: why}) // the run's record has it too
	})
	_ = s.Host.Inputs().End(s.name) // after the workspace has put files back; on failure the next launch does it
	if s.log == nil {
		return
	}
	if err := s.log.Close(s.exit); err != nil && s.failure() == nil {
		s.tell("the audit log has no closing line: " + err.Error())
	}
}
