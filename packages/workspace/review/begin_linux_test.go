package review

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

func TestTheFirst64EntriesAreLookedAt(t *testing.T) {
	if os.Geteuid() != 0 {
		testskip.OtherMode(t, "only root can make files of two users")
	}
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	const user = 65534
	t.Chdir(t.TempDir()) // the folders above are closed to the user
	must(os.Chown(".", user, os.Getegid()))
	for i := range 65 {
		name := strconv.Itoa(i)
		must(os.WriteFile(name, nil, 0o600), os.Chmod(name, 0o666), os.Chown(name, user, os.Getegid()))
	}
	dir, err := os.Open(".")
	must(err)
	names, err := dir.Readdirnames(0) // in the file system's order
	must(err, dir.Close())
	for _, c := range []struct{ roots, want string }{{names[64], ""}, {names[63], names[63]}} {
		must(os.Chown(c.roots, 0, -1), syscall.Setresuid(user, user, 0))
		got := Foreign(".")
		must(syscall.Setresuid(0, 0, 0))
		if got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}
