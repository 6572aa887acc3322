//go:build linux

// Bench times the start and end of a contained /bin/true in turn with
// bubblewrap's, as a user who is not root. Run it with `make bench`.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

const (
	warmUps   = 10
	unusedUID = 54321
)

func main() {
	binary := flag.String("binary", "bin/sharness-ai", "the program to time")
	runs := flag.Int("runs", 300, "how many times to run each command")
	flag.Parse()
	if err := bench(*binary, max(*runs, 1)); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func bench(binary string, runs int) error {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return errors.New("the baseline needs bubblewrap (bwrap) on PATH")
	}
	u, err := newUser(binary)
	defer os.RemoveAll(u.dir)
	if err != nil {
		return err
	}
	commands := [][]string{
		{bwrap, "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "/bin/true"},
		{u.binary, "contain", "--quiet", "--sites", "example.com", "--", "/bin/true"},
	}
	times := make([][]time.Duration, len(commands))
	for run := -warmUps; run < runs; run++ {
		for i, command := range commands {
			took, err := u.time(command)
			if err != nil {
				return fmt.Errorf("%s: %w", command[0], err)
			}
			if run >= 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease") // only a label
	fmt.Printf("%s, %d cores, %d runs each, in turn, Linux %s", time.Now().Format(time.DateOnly), runtime.NumCPU(), runs, release)
	for i, name := range []string{"bubblewrap", "sharness-ai"} {
		slices.Sort(times[i])
		ms := func(percentile int) float64 { return times[i][runs*percentile/100].Seconds() * 1000 }
		ratio := float64(times[i][runs/2]) / float64(times[0][runs/2])
		fmt.Printf("%-12s median %5.1f ms (10%%: %.1f, 90%%: %.1f)  %.2f times bubblewrap\n", name, ms(50), ms(10), ms(90), ratio)
	}
	return nil
}

// user is a scratch home with a workspace, and a copy of the binary that it can run.
type user struct {
	dir, binary string
	credential  *syscall.Credential
}

func newUser(binary string) (u user, err error) {
	if u.dir, err = os.MkdirTemp("", "sharness-bench-"); err != nil {
		return u, err
	}
	program, err := os.ReadFile(binary)
	if err != nil {
		return u, err
	}
	u.binary = filepath.Join(u.dir, "sharness-ai")
	home := filepath.Join(u.dir, "home")
	err = errors.Join(os.Chmod(u.dir, 0o755), os.WriteFile(u.binary, program, 0o755), os.MkdirAll(home+"/project", 0o755))
	if os.Getuid() == 0 {
		u.credential = &syscall.Credential{Uid: unusedUID, Gid: unusedUID}
		err = errors.Join(err, os.Chown(home, unusedUID, unusedUID), os.Chown(home+"/project", unusedUID, unusedUID))
	}
	return u, err
}

func (u user) time(command []string) (time.Duration, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Env = u.dir+"/home/project", []string{"HOME=" + u.dir + "/home", "PATH=/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: u.credential}
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return 0, fmt.Errorf("%w: %s", err, output)
	}
	return time.Since(start), nil
}
