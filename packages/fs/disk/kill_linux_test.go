package disk_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/fs/disk"
	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

// killWhen sends a request to a door of its own, and kills that once it has written so many bytes.
func killWhen(t *testing.T, written int, root, method, path string, body []byte) {
	t.Helper()
	cmd := as("node", "serve", "--root", root, "--session", t.TempDir())
	client, err := wire.Open(doortest.Serve(t, cmd).Dir, "fs")
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		if answer, err := client.Do(t.Context(), method, "/v0/files/"+path, bytes.NewReader(body)); err == nil {
			answer.Body.Close()
		}
	}()
	for read, wrote := 0, 0; wrote < written; {
		counts, _ := os.ReadFile(fmt.Sprintf("/proc/%d/io", cmd.Process.Pid))
		_, _ = fmt.Sscanf(string(counts), "rchar: %d\nwchar: %d", &read, &wrote)
		select {
		case <-answered:
			wrote = written
		default:
		}
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	<-answered
}

func TestAKilledDoorLeavesTheOldOrTheNew(t *testing.T) {
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		testskip.Missing(t, "Landlock")
	}
	body := bytes.Repeat([]byte("new\n"), 4<<20)
	for _, c := range []struct {
		name, method, path, whole string
		// open keeps the file open for writing, so that it cannot be replaced.
		open bool
	}{
		{"write", "PUT", "f", string(body), false},
		{"append", "POST", "f/append", "old\n" + string(body), false},
		{"append in place", "POST", "f/append", "old\n" + string(body), true},
	} {
		t.Run(c.name, func(t *testing.T) {
			root := t.TempDir()
			file, err := os.Create(filepath.Join(root, "f"))
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			if _, err := file.WriteString("old\n"); err != nil || !c.open && file.Close() != nil {
				t.Fatal(err)
			} else if c.open && unix.Setxattr(file.Name(), "user.test", nil, 0) != nil {
				testskip.Missing(t, "extended attributes")
			}
			killWhen(t, len(body)+len(body)/4, root, c.method, c.path, body) // the body is spooled first
			if c.open {
				left, _ := os.ReadFile(file.Name())
				t.Logf("the kill left %d bytes", len(left))
				if _, got := doortest.Start(t, disk.Door(), doortest.Options{Root: root}).Call("GET", "/v0/files/f", ""); got != "old\n" && got != c.whole {
					t.Errorf("the next door shows %d bytes", len(got))
				}
			}
			if got, _ := os.ReadFile(file.Name()); string(got) != "old\n" && string(got) != c.whole {
				t.Errorf("the file has %d bytes", len(got))
			}
		})
	}
}

func TestOnlyATornAppendIsCutOff(t *testing.T) {
	root := t.TempDir()
	node := doortest.Start(t, disk.Door(), doortest.Options{Root: root})
	for size, want := range map[int]int{8192: 10, 12288: 12288, 8200: 8200} { // torn, finished, and added to by another program
		file := filepath.Join(root, "f")
		if err := errors.Join(os.WriteFile(file, make([]byte, size), 0o600), unix.Setxattr(file, "user.sharness.append", []byte("1 10 12288"), 0)); err != nil {
			testskip.Missing(t, "extended attributes")
		}
		node.Call("POST", "/v0/files/f/append", "x")
		if got, _ := os.ReadFile(file); len(got) != want+1 {
			t.Errorf("%d bytes and one more became %d, want %d", size, len(got), want+1)
		}
	}
}

func TestALargeAppendLosesNothingOfAnotherWriters(t *testing.T) {
	root, large := t.TempDir(), strings.Repeat("x", 100_000)
	log, err := os.OpenFile(filepath.Join(root, "log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o640)
	if err != nil {
		t.Fatal(err)
	}
	node := doortest.Start(t, disk.Door(), doortest.Options{Root: root})
	node.Call("POST", "/v0/files/log/append", large)
	if _, err := log.WriteString("theirs"); errors.Join(err, log.Close()) != nil {
		t.Fatal(err)
	}
	node.Call("POST", "/v0/files/log/append", large)
	got, _ := os.ReadFile(log.Name())
	if info, _ := os.Stat(log.Name()); string(got) != large+"theirs"+large || info.Mode() != 0o640 {
		t.Errorf("the file has %d bytes, and the mode %v", len(got), info.Mode())
	}
}
