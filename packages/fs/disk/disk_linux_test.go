package disk_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/door/doortest"
	"github.com/sharness-ai/sharness-go/packages/fs/disk"
	fsrules "github.com/sharness-ai/sharness-go/packages/fs/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return data
}

func tree(t *testing.T, root string) (paths []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

func expect(t *testing.T, node *doortest.Node, method, path, body string, want int) string {
	t.Helper()
	status, answer := node.Call(method, "/v0/files"+path, body)
	if status != want {
		t.Fatalf("%s %s: got %d %s, want %d", method, path, status, answer, want)
	}
	return answer
}

func TestVectors(t *testing.T) {
	root := t.TempDir()
	doortest.Conform(t, disk.Door(), root, disk.Door().Vectors)
	for _, path := range tree(t, root) {
		if strings.Contains(path, ".sharness-tmp") {
			t.Errorf("litter: %s", path)
		}
	}
}

func TestAcceptsIsTheDoors(t *testing.T) {
	if !bytes.Equal(read(t, "ACCEPTS.json"), disk.Door().Accepts) {
		t.Error("ACCEPTS.json differs from the door's")
	}
}

func TestLinks(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	in := func(name string) string { return filepath.Join(root, name) }
	must(t,
		os.WriteFile(outside+"/file", []byte("outside\n"), 0o600),
		os.Mkdir(in("guarded"), 0o700), os.WriteFile(in("guarded/ledger"), []byte("kept\n"), 0o600),
		os.Symlink(outside, in("to-outside")), os.Symlink(outside+"/file", in("to-outside-file")), os.Symlink(outside+"/new", in("dangling")),
		os.Symlink("guarded", in("to-guarded")), os.Symlink("guarded/ledger", in("to-ledger")),
		os.Link(outside+"/file", in("hard-link")), syscall.Mkfifo(in("pipe"), 0o600),
	)
	doortest.Conform(t, disk.Door(), root, read(t, "vectors/links.json"))
	if got := tree(t, outside); !slices.Equal(got, []string{"file"}) || string(read(t, outside, "file")) != "outside\n" {
		t.Errorf("the folder outside the root changed: %v", got)
	}
	must(t, os.Remove(outside+"/file"))
	expect(t, doortest.Start(t, disk.Door(), doortest.Options{Root: root}), "GET", "/hard-link", "", 200)
}

func TestAFolderSwappedForASymlinkCarriesNoRequest(t *testing.T) {
	root := t.TempDir()
	must(t, os.Mkdir(root+"/closed", 0o700), os.WriteFile(root+"/closed/f", []byte("closed"), 0o600),
		os.Mkdir(root+"/open", 0o700), os.WriteFile(root+"/open/f", []byte("open"), 0o600), os.Symlink("closed", root+"/link"))
	node := doortest.Start(t, disk.Door(), doortest.Options{Root: root, Rows: []policy.Row{{Resource: "/closed", Op: "*", Where: &policy.Where{Never: true}}}})
	done := make(chan struct{})
	var swapper sync.WaitGroup
	swapper.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
				_ = unix.Renameat2(unix.AT_FDCWD, root+"/open", unix.AT_FDCWD, root+"/link", unix.RENAME_EXCHANGE)
			}
		}
	})
	defer swapper.Wait()
	defer close(done)
	for served, tries := 0, 0; served == 0 || tries < 500; tries++ {
		if status, answer := node.Call("GET", "/v0/files/open/f", ""); status == 200 && answer != "open" {
			t.Fatalf("read %q through the symlink", answer)
		} else if status == 200 {
			served++
		}
	}
}

func TestAppendsAreInPlaceAndWritesReplace(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(root+"/f", []byte("1"), 0o600))
	held, err := os.Open(root + "/f")
	must(t, err)
	defer held.Close()
	node := doortest.Start(t, disk.Door(), doortest.Options{Root: root})
	expect(t, node, "POST", "/f/append", "2", 201)
	expect(t, node, "PUT", "/f", "new", 201)
	seen := make([]byte, 8)
	if n, _ := held.Read(seen); string(seen[:n]) != "12" || string(read(t, root, "f")) != "new" {
		t.Errorf("the file that was open holds %q, and its name %q", seen[:n], read(t, root, "f"))
	}
}

func TestModes(t *testing.T) {
	root := t.TempDir()
	must(t, os.WriteFile(root+"/script", nil, 0o600), os.Chmod(root+"/script", 0o770|fs.ModeSetgid))
	node := doortest.Start(t, disk.Door(), doortest.Options{Root: root, Rows: []policy.Row{{Resource: "/bin", Op: "*", Where: &policy.Where{Executable: true}}}})
	mode := func(name string) fs.FileMode {
		info, err := os.Stat(filepath.Join(root, name))
		must(t, err)
		return info.Mode()
	}
	expect(t, node, "POST", "/script/append", "x", 403)
	expect(t, node, "PUT", "/script", "x", 201)
	expect(t, node, "POST", "/script/append", "x", 201)
	expect(t, node, "PUT", "/bin/tool?executable=true", "x", 201)
	expect(t, node, "PUT", "/bin/data", "x", 201)
	if mode("script") != 0o660 || mode("bin/tool")&0o100 == 0 || mode("bin/data")&0o111 != 0 {
		t.Errorf("script %v, tool %v, data %v", mode("script"), mode("bin/tool"), mode("bin/data"))
	}
}

func TestARefusedUploadLeavesNothing(t *testing.T) {
	root := t.TempDir()
	node := doortest.Start(t, disk.Door(), doortest.Options{Root: root})
	body := strings.Repeat("text\n", 40_000)
	expect(t, node, "PUT", "/a/b/f", body+"ghp_"+strings.Repeat("x", 36), 403)
	if got := tree(t, root); len(got) != 0 {
		t.Errorf("left behind: %v", got)
	}
	expect(t, node, "PUT", "/a/b/f", body, 201)
}

func TestASecretOnDiskIsNotRead(t *testing.T) {
	root := t.TempDir()
	node := doortest.Start(t, disk.Door(), doortest.Options{Root: root})
	for _, filler := range []string{"", strings.Repeat("text\n", 40_000)} {
		must(t, os.WriteFile(root+"/f", []byte(filler+"ghp_"+strings.Repeat("x", 36)), 0o600))
		expect(t, node, "GET", "/f", "", 403)
		expect(t, node, "POST", "/f/append", "\n", 201)
		must(t, os.WriteFile(root+"/f", []byte(filler), 0o600))
		if expect(t, node, "GET", "/f", "", 200) != filler {
			t.Error("the content came back changed")
		}
	}
}

// This is how a level-3 guard is compiled: the root is "/", and rows name real paths.
func TestGuardsUnderTheRootOfTheHost(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err, os.WriteFile(dir+"/neighbour", nil, 0o600))
	ledger := dir + "/ledger"
	node := doortest.Start(t, disk.Door(), doortest.Options{Root: "/", Rows: []policy.Row{
		{Resource: "/", Op: "*", Where: &policy.Where{Within: []string{ledger}}},
		{Resource: ledger, Op: "*", Where: fsrules.Guard{AppendOnly: true}.Where()},
	}})
	expect(t, node, "POST", ledger+"/append", "1\n", 201)
	expect(t, node, "PUT", ledger, "", 403)
	expect(t, node, "GET", dir+"/neighbour", "", 403)
	if got, want := expect(t, node, "GET", "", "", 200), `{"files":[{"path":"`+ledger[1:]+`","size":2}]}`+"\n"; got != want {
		t.Errorf("listed %s, want %s", got, want)
	}
}
