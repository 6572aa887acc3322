package sandbox

import (
	"os"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// onlyADoorIsRefused checks that an act fails for a bundled door, and works in the same sandbox otherwise.
func (s site) onlyADoorIsRefused(c policy.Confinement, act ...string) {
	s.Helper()
	s.BundledDoor = false
	s.works(c, act...)
	s.BundledDoor = true
	if status, text := s.inside(c, act...); status != 3 {
		s.Errorf("%q is not refused: status %d, %s", act, status, text)
	}
}

func TestBundledDoorHasItsOwnFilter(t *testing.T) {
	eachHost(t, func(s site) {
		for _, act := range []string{"exec", "execveat", "fork", "ptrace", "read-memory", "memfd"} {
			s.onlyADoorIsRefused(confinement(), act)
		}
		s.BundledDoor = true
		s.works(confinement(), "filters")
		if _, err := s.bind(confinement()).Build(Command{Program: "/bin/true"}); err == nil {
			s.Error("another program passes for a bundled door")
		}
	})
}

// withEtc gives the site an /etc of its own, and returns a confinement that grants it.
func (s site) withEtc(names ...string) policy.Confinement {
	etcFolder = s.root + "/etc"
	s.Cleanup(func() { etcFolder = "/etc" })
	for _, name := range names {
		s.file(etcFolder + "/" + name)
	}
	return confinement(grant(etcFolder, read), grant(etcFolder+"/resolv.conf", read))
}

func TestBundledDoorReadsOnlyItsPartOfEtc(t *testing.T) {
	eachHost(t, func(s site) {
		c := s.withEtc("hosts", "ssl/certs/ca.pem", "ssl/private/key", "app/settings", "machine-id", "named", "needed")
		must(s.T, os.Symlink(s.file(s.root+"/run/resolv.conf"), etcFolder+"/resolv.conf"))
		c.Mounts = append(c.Mounts, grant(etcFolder+"/named", read))
		c.Door = &policy.Door{Needs: []policy.Row{{Op: policy.OpRead, Resource: etcFolder + "/needed"}}}
		for _, name := range []string{"ssl/private/key", "app/settings", "machine-id"} {
			s.onlyADoorIsRefused(c, "read", etcFolder+"/"+name)
		}
		s.BundledDoor = true
		for _, name := range []string{"resolv.conf", "hosts", "ssl/certs/ca.pem", "named", "needed"} {
			s.works(c, "read", etcFolder+"/"+name)
		}
	})
}

func TestBundledDoorFollowsTheHostsEtc(t *testing.T) {
	eachHost(t, func(s site) {
		c := s.withEtc("resolv.conf", "lock")
		s.BundledDoor = true
		plan := s.bind(c)
		must(s.T, os.Remove(etcFolder+"/lock"))
		args := []string{actName, "read", etcFolder + "/resolv.conf"}
		box, err := plan.Build(Command{Program: Self, Args: args, Files: []*os.File{os.Stdin, os.Stderr, os.Stderr}, Alone: true})
		must(s.T, err)
		defer box.Close()
		must(s.T, os.Rename(s.file(etcFolder+"/new"), etcFolder+"/resolv.conf"), box.Start(nil))
		if exit, err := box.Wait(); err != nil || exit.Code != 0 {
			s.Errorf("the new resolv.conf cannot be read: %+v, %v", exit, err)
		}
	})
}
