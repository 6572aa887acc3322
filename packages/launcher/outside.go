package launcher

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Outside is how a door that needs other doors is served alone. It serves until a signal ends it.
type Outside struct {
	// Role is the door's, which must be started with the launch.
	Role     string
	Listener *os.File
	// Ready is given the app's identity and the session's folder, once the door serves.
	Ready func(app identity.PEM, dir string) error
}

func (s *session) serveOutside() (Result, error) {
	n, result := s.byRole[s.Outside.Role], Result{Session: s.name}
	if n == nil || !n.eager() {
		return result, fmt.Errorf("the launch has started no door %s", s.Outside.Role)
	}
	if err := n.link.Give(policy.FaceDoor, s.Outside.Listener); err != nil {
		return result, err
	} else if err := s.Outside.Ready(s.identities[policy.RoleApp], s.dir()); err != nil {
		return result, err
	}
	for {
		select {
		case sig := <-s.signals:
			if sig == syscall.SIGINT || sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGQUIT {
				s.exit = 0
				return result, nil
			}
		case <-s.halted.Done():
			return result, s.failure()
		case <-n.done:
			return result, errors.New("the door has stopped")
		}
	}
}
