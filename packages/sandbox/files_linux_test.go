package sandbox

import (
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

func TestOnlyGrantsAreOpen(t *testing.T) {
	eachHost(t, func(s site) {
		file := s.file("~/notes/today")
		s.refuses(confinement(), "read", file)
		if s.ABI < spec.ABIDevices {
			s.refuses(confinement(), "open-neither", file)
		}
		s.refuses(confinement(), "list", s.Paths.Expand("~/notes"))
		s.works(confinement(grant("~/notes", read)), "read", file)
		s.refuses(confinement(grant("~/notes", write)), "read", file)
	})
}

func TestReadOnlyFileCannotBeChanged(t *testing.T) {
	changes := []string{"write", "truncate", "open-truncate", "openat2-truncate", "chmod", "fchmod", "chmod-by-proc", "chown", "utimes", "xattr"}
	eachHost(t, func(s site) {
		file, link := s.file("~/notes/today"), s.Paths.Expand("./link")
		must(s.T, os.Symlink(file, link))
		for _, act := range changes {
			if act == "xattr" && unix.Setxattr(file, "user.probe", nil, 0) != nil {
				continue // the file system has none
			}
			s.refuses(confinement(grant("~/notes", read)), act, file)
			s.refuses(confinement(grant("~/notes", read)), act, "link")
		}
	})
}

func TestWritableFileCanBeChanged(t *testing.T) {
	eachHost(t, func(s site) {
		for act, done := range map[string]func(os.FileInfo) bool{
			"truncate":      func(i os.FileInfo) bool { return i.Size() == 1 },
			"chmod":         func(i os.FileInfo) bool { return i.Mode() == 0o600 },
			"fchmod":        func(i os.FileInfo) bool { return i.Mode() == 0o600 },
			"chmod-by-proc": func(i os.FileInfo) bool { return i.Mode() == 0o600 },
			"utimes":        func(i os.FileInfo) bool { return i.ModTime().Equal(time.Unix(1000, 9)) },
		} {
			file := s.file("./" + act)
			s.works(confinement(), act, act)
			if info, err := os.Stat(file); err != nil || !done(info) {
				s.Errorf("%s had no effect: %v", act, err)
			}
		}
	})
}

func TestHiddenBeneathAGrant(t *testing.T) {
	eachHost(t, func(s site) {
		open, key, state := s.file("~/notes/deep/open"), s.file("~/notes/deep/keys/id"), s.file("~/state/audit")
		c := confinement(grant("~", read), policy.Mount{Kind: policy.MountHide, Path: "~/notes/*/keys"})
		s.works(c, "read", open)
		s.works(c, "write", "in-the-workspace")
		s.refuses(c, "read", key)
		s.refuses(c, "list", s.Paths.Expand("~/notes/deep/keys"))
		s.refuses(c, "read", state)
		s.works(confinement(grant("~", read)), "read", key)
	})
}

func TestPrivateHomeCoversTheRealOne(t *testing.T) {
	eachHost(t, func(s site) {
		secret, beside := s.file("~/secret"), s.file(s.root+"/beside")
		c := confinement(grant(s.root, read), policy.Mount{Kind: policy.MountHome, Path: "~", Access: []policy.Access{read, write}})
		c.Home = &policy.Home{}
		s.works(c, "read", beside)
		s.works(c, "read", s.file("./own"))
		s.refuses(c, "read", secret)
	})
}
