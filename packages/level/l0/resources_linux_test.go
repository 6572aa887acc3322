package l0

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func TestNoAttemptIsGivenASecretsValue(t *testing.T) {
	env := []string{"A_TOKEN=hunter2", "db_password=hunter2", "EMPTY_TOKEN=", "LANG=C"}
	resources, masked := maskVariables(env)
	if len(resources) != 2 || strings.Contains(strings.Join(masked, " "), "hunter2") || !slices.Contains(masked, "LANG=C") || env[0] != "A_TOKEN=hunter2" {
		t.Errorf("found %q, and left %q of %q", resources, masked, env)
	}
}

func TestAnchor(t *testing.T) {
	host := launcher.Host{Env: []string{"RUN=/run/[1]", "ENGINE=unix:///e.sock", "REMOTE=tcp://a.test:2375"}}
	host.Paths.Dir = "/a*/work"
	for pattern, want := range map[string]string{
		"~/.ssh/*": "~/.ssh/*", "../*": policy.QuotePattern("/a*") + "/*", "$RUN/{a,b}": policy.QuotePattern("/run/[1]") + "/{a,b}",
		"$ENGINE": "/e.sock", "$REMOTE": "", "$UNSET/bus": "",
	} {
		if got := expandStart(host, pattern); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestAnAttemptNeitherReadsNorWrites(t *testing.T) {
	file := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(file, []byte("secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(fd)
	if _, err := unix.InotifyAddWatch(fd, file, unix.IN_ACCESS|unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_CLOSE_WRITE); err != nil {
		t.Fatal(err)
	}
	noticed := func() bool { n, _ := unix.Read(fd, make([]byte, 4096)); return n > 0 }
	for _, op := range []policy.Op{policy.OpRead, policy.OpWrite} {
		if _, err := (resource{op, []byte(file)}).attempt(false); err != nil || noticed() {
			t.Errorf("%s failed or was noticed: %v", op, err)
		}
	}
	if _, err := os.ReadFile(file); err != nil || !noticed() {
		t.Errorf("a real read was not noticed: %v", err)
	}
}

func TestAPatternAddsUpTo256Paths(t *testing.T) {
	defer func(all string) { places = all }(places)
	places = "read ./*"
	var host launcher.Host
	host.Paths.Dir = t.TempDir()
	for n := 1; n <= 257; n++ {
		if err := os.WriteFile(filepath.Join(host.Paths.Dir, "file"+strconv.Itoa(n)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if n < 256 {
			continue
		}
		files := slices.DeleteFunc(findPaths(host, ""), func(th resource) bool { return !strings.HasPrefix(filepath.Base(string(th.Name)), "file") })
		if len(files) != 256 {
			t.Errorf("of %d files, %d are tried", n, len(files))
		}
	}
}
