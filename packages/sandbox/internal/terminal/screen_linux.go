package terminal

import (
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// The control sequences of xterm's that an alert is made of. None moves the cursor
// or changes a cell, and a terminal passes over those that it lacks.
const (
	pushTitle = "\x1b[22;2t"
	popTitle  = "\x1b[23;2t"
	setTitle  = "\x1b]2;"
	popUp     = "\x1b]9;"
)

const eraseBelow = "\x1b[J"

const maxAlert = 200

// screen writes the command's output through the filter, and what SHarness has to say in between.
type screen struct {
	mu     sync.Mutex
	out    writer
	filter filter
	// piped says that the command's standard output may reach the terminal through another program, unseen.
	piped bool
	// titled says that a title is pushed.
	titled bool
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.out.Write(s.filter.pass(p))
	return len(p), err
}

func (s *screen) send(sequences string) {
	_, _ = s.out.Write([]byte(sequences)) // the terminal may be gone
}

// reset undoes what could conceal the next line. The caller holds mu.
func (s *screen) reset() {
	if s.piped {
		s.send(endString)
		s.filter.changed |= attributes
	}
	s.send(s.filter.changed.reset())
	s.filter.changed = 0
}

// release is for when the command has written its last. What that left after the cursor
// would mix with the next lines, so it is erased, unless another program may be drawing there.
func (s *screen) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	drew := s.filter.changed != 0
	s.reset()
	if drew && !s.piped && foreground(int(s.out)) {
		s.send(eraseBelow)
	}
	s.piped = false
}

// Interject calls speak while the terminal shows plain text plainly, and the command's output waits.
func (r *Relay) Interject(speak func()) {
	s := &r.screen
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reset()
	speak()
}

func (s *screen) alert(text string) {
	text = strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, text)
	text = text[:min(len(text), maxAlert)]
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.titled {
		s.send(pushTitle)
	}
	s.titled = true
	s.send(setTitle + text + endString + popUp + text + endString + bell)
}

// EndAlert gives the terminal its title back.
func (r *Relay) EndAlert() {
	s := &r.screen
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.titled {
		s.send(popTitle)
	}
	s.titled = false
}

// Alert gets the person's attention by the bell, the title and a notification, if the
// command has taken over its terminal. Otherwise it reports false, and a line will do.
func (r *Relay) Alert(text string) bool {
	if now := r.settings(); now.Lflag&unix.ICANON != 0 || now == r.initial {
		return false
	}
	r.screen.alert(text)
	return true
}
