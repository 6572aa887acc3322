package gitindex

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
)

const fill = `mkdir -p a/b c; for f in top a/one a/b/two a/b/three c/.gitignore; do echo $f >$f; done; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm first; `

// realIndex returns the index that git has after a script, and the names that git lists.
func realIndex(t testing.TB, script string) (index []byte, names string) {
	if _, err := exec.LookPath("git"); err != nil {
		testskip.Missing(t, "git")
	}
	git := exec.Command("sh", "-ec", script+"; git ls-files --sparse")
	git.Dir, git.Env = t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	listed, err := git.Output()
	if err == nil {
		index, err = os.ReadFile(git.Dir + "/.git/index")
	}
	if err != nil {
		t.Fatal(script, err)
	}
	return index, string(listed)
}

const threaded = "git init -q; git config index.threads 2; " + fill

var layouts = map[string]string{
	"version 2":           "git init -q; " + fill + ":",
	"version 3":           "git init -q; " + fill + "git update-index --skip-worktree top",
	"version 4":           "git init -q; " + fill + "git update-index --index-version 4",
	"SHA-256":             "git init -q --object-format=sha256; " + fill + ":",
	"sparse":              "git init -q; " + fill + "git sparse-checkout set --sparse-index c",
	"with offsets":        threaded + ":",
	"version 4, threaded": threaded + "git update-index --index-version 4",
}

func TestReadAgreesWithGit(t *testing.T) {
	for name, script := range layouts {
		index, want := realIndex(t, script)
		hashSize, got := SHA1, ""
		if name == "SHA-256" {
			hashSize = SHA256
		}
		_, err := Read(index, hashSize, func(e Entry) {
			got += string(e.Name) + "\n"
			if e.Escapes() {
				t.Errorf("%s: %s escapes", name, e.Name)
			}
		})
		if err != nil || got != want {
			t.Errorf("%s: got %q, %v; git has %q", name, got, err, want)
		}
	}
}

func TestTablesThatLeadElsewhereAreRefused(t *testing.T) {
	index, _ := realIndex(t, layouts["with offsets"])
	for signature, at := range map[string]int{"IEOT": 12, "EOIE": 8} {
		forged := bytes.Clone(index)
		offset := forged[bytes.LastIndex(forged, []byte(signature))+at:]
		binary.BigEndian.PutUint32(offset, binary.BigEndian.Uint32(offset)+8)
		if _, err := Read(forged, SHA1, func(Entry) {}); err == nil {
			t.Errorf("a forged %s is read", signature)
		}
	}
}

func TestEscapes(t *testing.T) {
	for name := range strings.FieldsSeq("../x /x a/../../x .git/hooks/x a/.GIT/config a//b a/./b a/") {
		if !(Entry{Name: []byte(name), Mode: 0o100644}).Escapes() {
			t.Errorf("%s passes", name)
		}
	}
}

func TestDigestIgnoresTimesButNotFlags(t *testing.T) {
	plain, _ := realIndex(t, layouts["version 2"])
	other, _ := realIndex(t, layouts["version 4"])
	skipping, _ := realIndex(t, layouts["version 3"])
	if Digest(plain) != Digest(other) || Digest(plain) == Digest(skipping) {
		t.Error("the digest does not go by what is staged")
	}
}

// FuzzRead holds, for both sizes of hash, that Read finds as many entries as the header
// says, each within the file, and that Digest and Describe take whatever it is given.
func FuzzRead(f *testing.F) {
	for _, script := range layouts {
		index, _ := realIndex(f, script)
		f.Add(index)
		f.Add(index[:len(index)/2])
	}
	split, _ := realIndex(f, "git init -q; "+fill+"git update-index --split-index")
	f.Add(split)
	f.Fuzz(func(t *testing.T, index []byte) {
		original, readable := bytes.Clone(index), false
		for _, hashSize := range []int{SHA1, SHA256} {
			entries, escapes := 0, false
			_, err := Read(index, hashSize, func(e Entry) {
				entries, escapes = entries+1, escapes || e.Escapes()
				if bytes.IndexByte(e.Name, 0) >= 0 || len(e.Staged) < hashSize+2 {
					t.Errorf("the entry %q has a NUL, or only %d staged bytes", e.Name, len(e.Staged))
				}
				if name := "/" + strings.ToLower(string(e.Name)) + "/"; (strings.Contains(name, "/../") || strings.Contains(name, "/.git/")) && !e.Escapes() {
					t.Errorf("%q is taken to stay in the worktree", e.Name)
				}
			})
			if err != nil || readable {
				continue
			}
			readable = true
			lines, described := Describe(index)
			if uint32(entries) != binary.BigEndian.Uint32(index[8:]) || bytes.Count(lines, []byte("\n")) != entries || described != escapes {
				t.Errorf("%d entries were read, which is not what the header or Describe says", entries)
			}
		}
		if lines, _ := Describe(index); !readable && (lines != nil || Digest(index) != sha256.Sum256(index)) {
			t.Error("what is no index is not judged by its bytes")
		}
		Digest(index)
		if !bytes.Equal(index, original) {
			t.Error("reading changed the index")
		}
	})
}
