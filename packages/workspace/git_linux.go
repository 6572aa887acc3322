package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// Git runs git on one git folder, until it ends or ctx does.
type Git func(ctx context.Context, gitFolder string, args []string, stdout *os.File) error

// SandboxedGit runs the git at a real path, which no app could have written. It
// can read the system's programs and that one folder, and has no network.
func SandboxedGit(program string, host sandbox.Host) Git {
	c := policy.Confinement{
		Role: "git", Network: policy.Netns{Kind: policy.NetnsPrivate}, Seccomp: []policy.Filter{policy.FilterBase},
		Env: []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_FLUSH=1"},
		Mounts: []policy.Mount{
			{Kind: policy.MountDev, Path: "/dev", Access: []policy.Access{policy.AccessRead, policy.AccessWrite, policy.AccessDevice}},
			{Kind: policy.MountProc, Path: "/proc", Access: []policy.Access{policy.AccessRead}}, // for the loader's $ORIGIN
		},
	}
	libraries := filepath.Join(filepath.Dir(program), "../lib")
	for _, path := range []string{"/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/nix/store", "/home/linuxbrew/.linuxbrew", program, libraries} {
		c.Mounts = append(c.Mounts, policy.Mount{Kind: policy.MountBind, Path: path, Access: []policy.Access{policy.AccessRead, policy.AccessExec}})
	}
	return func(ctx context.Context, gitFolder string, args []string, stdout *os.File) error {
		null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
		if err != nil {
			return err
		}
		defer null.Close()
		build := func(host sandbox.Host) (*sandbox.Sandbox, error) {
			plan, err := sandbox.Bind(c, host)
			if err != nil {
				return nil, err
			}
			words := append([]string{"git", "--git-dir=" + plan.Share(gitFolder, "")}, args...)
			return plan.Build(sandbox.Command{Program: program, Args: words, Files: []*os.File{null, stdout, null}})
		}
		box, err := build(host)
		if errors.Is(err, sandbox.ErrNoNamespaces) {
			bare := host
			bare.Bare = true
			box, err = build(bare)
		}
		if err != nil {
			return err
		}
		defer box.Close()
		if err := box.Start(nil); err != nil {
			return err
		}
		defer context.AfterFunc(ctx, box.Kill)()
		_, err = box.Wait()
		return err
	}
}
