package sandbox

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func (s site) refusesToBind(c policy.Confinement, why string) {
	s.Helper()
	if _, err := Bind(c, s.Host); err == nil || !strings.Contains(err.Error(), why) {
		s.Errorf("got %v, want an error with %q", err, why)
	}
}

func mountAt(p *Plan, path string) (spec.Mount, bool) {
	i := slices.IndexFunc(p.places, func(m spec.Mount) bool { return m.Path == path })
	if i < 0 {
		return spec.Mount{}, false
	}
	return p.places[i], true
}

func TestRightsFlowDownAndRedundantGrantsGo(t *testing.T) {
	s := newSite(t)
	same, more := s.file("~/notes/same"), s.file("~/notes/more")
	p := s.bind(confinement(grant("~/notes", read), grant(same, read), grant(more, write)))
	if _, mounted := mountAt(p, same); mounted || p.Reach(same) != (Reach{Read: true}) {
		t.Errorf("mounted %v, reach %+v", mounted, p.Reach(same))
	}
	if reach := p.Reach(more); !reach.Read || !reach.Write || !p.CanWrite(more) || p.CanWrite(same) {
		t.Errorf("reach %+v", reach)
	}
}

func TestMaskInsideAWritableFolder(t *testing.T) {
	s := newSite(t)
	file := s.file("./a/b/file")
	for op, bare := range map[policy.Op]struct{ unheld int }{policy.OpHide: {1}, policy.OpReadOnly: {1}, policy.OpShield: {0}} {
		c, row := confinement(policy.Mount{Kind: policy.MountKind(op), Path: file}), policy.Row{Op: op, Resource: file}
		s.Bare = false
		p := s.bind(c)
		_, pinned := mountAt(p, s.Paths.Expand("./a"))
		if hold := p.Hold(row); hold.Barrier != policy.Setting || !pinned || p.Reach(file).Write || p.Unheld() != nil {
			t.Errorf("%s: %+v, pinned %v, unheld %q", op, hold, pinned, p.Unheld())
		}
		s.Bare = true
		p = s.bind(c)
		if hold := p.Hold(row); hold.Barrier != policy.Expectation || !p.Reach(file).Write || len(p.Unheld()) != bare.unheld {
			t.Errorf("%s, bare: %+v, unheld %q", op, hold, p.Unheld())
		}
	}
}

func TestLinkThatTheAppCouldHaveMade(t *testing.T) {
	s := newSite(t)
	secret := s.file("~/secret")
	must(t, os.Symlink(secret, s.Paths.Expand("./link")), os.Symlink(secret, s.Paths.Expand("~/link")))
	s.refusesToBind(confinement(grant("./link", read)), "symbolic link")
	p := s.bind(confinement(grant("~/link", read)))
	if m, _ := mountAt(p, s.Paths.Expand("~/link")); m.Kind != spec.Link || !p.Reach(secret).Read {
		t.Errorf("the person's own link is not followed: %+v", m)
	}
}

func TestStateAndHomeAreNeverHandedOver(t *testing.T) {
	s := newSite(t)
	s.refusesToBind(confinement(grant(s.file("~/state/audit"), read)), "own state")
	for workspace, why := range map[string]string{"/": "root of the file system", "~": "home folder", "~/state": "own state", "./absent": "does not exist"} {
		c := confinement()
		c.Workspace = workspace
		s.refusesToBind(c, why)
	}
	wide := confinement(grant(s.root, read, write))
	if !s.bind(wide).Reach(s.State).Hidden {
		t.Error("the state is not masked")
	}
	s.Bare = true
	s.refusesToBind(wide, "own state")
}

func TestMissingGrant(t *testing.T) {
	s := newSite(t)
	s.refusesToBind(confinement(grant("~/absent", write)), "cannot be granted")
	if hold := s.bind(confinement(grant("~/absent", read))).Hold(policy.Row{Op: policy.OpRead, Resource: "~/absent"}); hold.Barrier != policy.NoBarrier {
		t.Errorf("got %+v", hold)
	}
	s.ABI = 0
	s.refusesToBind(confinement(), "no Landlock")
}

func TestEnvironmentIsAnAllowlist(t *testing.T) {
	s := newSite(t)
	s.Env = []string{"TOKEN=secret", "LC_ALL=C", "KEPT=1", "SET=old"}
	c := confinement()
	c.Env = []string{"LC_*", "KEPT", "SET=new"}
	if got, want := s.bind(c).environment([]string{"EXTRA=1"}), []string{"EXTRA=1", "KEPT=1", "LC_ALL=C", "PWD=" + s.Paths.Dir, "SET=new"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPlannedFileIsMaskedBeforeItExists(t *testing.T) {
	s := newSite(t)
	db := s.file("~/data/shop")
	s.Planned = []string{db + "-wal", db + ".log"}
	p := s.bind(confinement(grant("~/data", read, write), policy.Mount{Kind: policy.MountHide, Path: "~/data/shop-*"}))
	if reach := p.Reach(db + "-wal"); !reach.Hidden || reach.Read || reach.Write {
		t.Errorf("the one that a row hides has the reach %+v", reach)
	}
	if p.Reach(db+".log").Hidden || p.Reach(db+"-shm").Hidden {
		t.Error("a file is masked that no row hides, or that is not planned")
	}
	if p := s.bind(confinement(grant(db+"-wal", read))); !p.Reach(db + "-wal").Read {
		t.Error("a planned file is not granted")
	}
}
