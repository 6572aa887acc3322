package launcher

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/sharness-ai/sharness-go/packages/door/identity"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/launcher/internal/trust"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
	"github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"
)

// web is what lets a net door end the app's TLS on some hosts. It is zero in a
// session that has no such host.
type web struct {
	issuer identity.PEM
	// roots are the app's, and own the files that its variables would have named.
	roots trust.Store
	own   []string
	// folder is the session folder, as the app sees it.
	folder string
}

func (s *session) inspectedHosts() []string {
	for _, p := range s.mechanisms.Processes[1:] {
		if p.Door.Vocabulary() == "net" && !p.Door.IsRemote() {
			return policy.InspectedHosts(p.Door.Rows)
		}
	}
	return nil
}

func (s *session) openWeb() (err error) {
	hosts := s.inspectedHosts()
	if hosts == nil {
		return nil
	}
	if s.web.issuer, err = identity.MintIssuer(s.name, hosts); err != nil {
		return fmt.Errorf("make the certificate for the sites: %w", err)
	}
	s.web.roots.Add([]byte(s.web.issuer.CA))
	s.web.roots.AddSystem()
	return nil
}

// trustEnv points the app's programs at the session's roots.
func (s *session) trustEnv(getenv func(string) string) []string {
	if s.inspectedHosts() == nil {
		return nil
	}
	s.web.own, s.web.folder = trust.Named(getenv), getenv(sandbox.SessionEnv)
	if file := trust.NpmFile(s.Host.Paths.Dir); file != "" {
		s.web.own = append(s.web.own, file)
	}
	return trust.Env(s.web.folder, getenv)
}

// withTrust adds the session's roots to the app's files.
func (s *session) withTrust(files map[string][]byte) map[string][]byte {
	if s.web.issuer.CA == "" {
		return files
	}
	for _, file := range s.web.own {
		if p, err := s.Host.Paths.Resolve(file); err == nil && s.report.Reach(p.Real).Read {
			s.web.roots.AddFile(p.Real)
		}
	}
	all := s.web.roots.Files(s.web.folder)
	maps.Copy(all, files)
	return all
}

// callerRoots returns the certificates that the caller's variables name. A file
// that an app can write, or once could, is left out: it would choose who is sent a secret.
func (s *session) callerRoots() string {
	var roots trust.Store
	for _, file := range trust.Named(s.Host.Getenv) {
		switch p, err := s.Host.Paths.Resolve(file); {
		case err == nil && !s.report.everyone().Reach(p.Real).Write && !s.Host.Paths.Tainted(p.Real):
			roots.AddFile(p.Real)
		case s.web.issuer.CA != "" && !hostpath.Missing(err):
			s.tell(fmt.Sprintf("the net door does not trust the certificates in %q, which an app could change", file))
		}
	}
	return string(roots.PEM())
}

func isRecording(r policy.Row) bool { return r.Op == policy.OpRecord || r.Op == policy.OpReplay }

// giveWeb fills in a net target's settings, and returns its recording if it has
// one. That is to be its descriptor 4, after those of the start-up protocol.
func (n *node) giveWeb(config *startup.Config) (recording []*os.File, _ error) {
	if n.door.Vocabulary() != "net" {
		return nil, nil
	}
	config.Web = startup.Web{Issuer: n.session.web.issuer, Roots: n.session.callerRoots(), Learning: n.session.Learn}
	i := slices.IndexFunc(n.door.Rows, isRecording)
	if i < 0 {
		return nil, nil
	}
	file, err := n.session.openRecording(n.door.Rows[i])
	if err != nil {
		return nil, err
	}
	config.Web.Recording = 4
	return []*os.File{file}, nil
}

func (s *session) openRecording(row policy.Row) (*os.File, error) {
	p, err := s.Host.Paths.Resolve(row.Resource)
	flags := os.O_RDONLY
	if row.Op == policy.OpRecord {
		flags = os.O_WRONLY | os.O_CREATE | os.O_TRUNC
	}
	switch reach := s.report.everyone().Reach(p.Real); {
	case err != nil && !hostpath.Missing(err):
	case reach.Read || reach.Write || s.report.everyone().CanWrite(p.Real):
		return nil, &Error{Exit: ExitRefused, Err: fmt.Errorf("the app could reach the recording %q", p.Real), Hint: "keep it outside the workspace and the other grants"}
	case err == nil && !p.Mode.IsRegular():
		err = errors.New("it is not a regular file")
	default:
		var file *os.File
		if file, err = os.OpenFile(p.Real, flags|syscall.O_NOFOLLOW, 0o600); err == nil {
			return file, nil
		}
	}
	return nil, fmt.Errorf("the recording %q cannot be used: %w", row.Resource, err)
}
