package bare

import (
	"fmt"
	"os"
	"path"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/stage"
)

// makeFolders makes what a sandbox without namespaces has in place of mounts.
func makeFolders(s *spec.Spec) error {
	b := s.Bare
	for _, dir := range []string{s.Session, b.Temp, s.HomeAt} {
		if path.Dir(dir) != b.Folder {
			continue
		}
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
	}
	if len(b.Programs) > 0 {
		bin := path.Join(s.Session, "bin")
		if err := os.Mkdir(bin, 0o700); err != nil {
			return err
		}
		for _, program := range b.Programs {
			if err := os.Symlink(program.Target, path.Join(bin, program.Name)); err != nil {
				return err
			}
		}
	}
	if s.HomeAt == "" {
		return nil
	}
	if err := stage.ClaimHome(s.HomeAt, stage.WithLinks); err != nil {
		return err
	}
	return fillHome(s)
}

func fillHome(s *spec.Spec) error {
	home, err := beneath.Open(unix.AT_FDCWD, s.HomeAt)
	if err != nil {
		return fmt.Errorf("open the private home: %w", err)
	}
	defer unix.Close(home)
	for _, f := range s.HomeFiles {
		if linked(s, f.Path[2:]) { // a grant takes its place
			continue
		}
		if err := beneath.WriteFile(home, f.Path[2:], []byte(f.Text), f.Keep); err != nil {
			return fmt.Errorf("write %q in the private home: %w", f.Path, err)
		}
	}
	for _, link := range s.HomeLinks {
		if err := beneath.Symlink(home, link.Name, link.Target); err != nil {
			return fmt.Errorf("link %q in the private home: %w", link.Name, err)
		}
	}
	return nil
}
