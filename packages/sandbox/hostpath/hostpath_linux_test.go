package hostpath

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"testing"
)

// tree makes a/b/file, and links in it.
func tree(t *testing.T, links map[string]string) Resolver {
	root, err := filepath.EvalSymlinks(t.TempDir())
	err = errors.Join(err, os.MkdirAll(root+"/a/b", 0o755), os.WriteFile(root+"/a/b/file", nil, 0o644))
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, root+"/"+name))
	}
	if err != nil {
		t.Fatal(err)
	}
	return Resolver{Home: root, Dir: root + "/a"}
}

func TestResolveAgreesWithTheKernel(t *testing.T) {
	r := tree(t, map[string]string{"deep": "a/b", "up": "deep/..", "a/back": "../deep/file"})
	for _, path := range []string{"~/deep/file", "~/up/b", "./back", "."} {
		want, _ := filepath.EvalSymlinks(r.Expand(path))
		for _, r := range []Resolver{r, r.Remembering()} {
			if p, err := r.Resolve(path); err != nil || p.Real != want {
				t.Errorf("%s: got %q, %v, want %q", path, p.Real, err, want)
			}
		}
	}
}

func TestResolveWhatIsNotThere(t *testing.T) {
	r := tree(t, map[string]string{"deep": "a/b", "loop": "loop"})
	if p, err := r.Resolve("~/deep/new/er"); !Missing(err) || p.Real != r.Home+"/a/b/new/er" {
		t.Errorf("got %q, %v", p.Real, err)
	}
	if _, err := r.Resolve("~/loop"); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("got %v", err)
	}
}

func TestLinkInAWrittenFolderIsNotTrusted(t *testing.T) {
	r := tree(t, map[string]string{"trusted": "a/b", "a/planted": "b", "indirect": "a/planted"})
	r.Written = func(dir string) bool { return dir == r.Dir }
	for path, want := range map[string]bool{"~/trusted/file": false, "./planted/file": true, "~/indirect": true} {
		if _, err := r.Resolve(path); errors.As(err, new(*LinkError)) != want {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestGlobFollowsNoLink(t *testing.T) {
	r := tree(t, map[string]string{"deep": "a/b"})
	if got, err := r.Glob("~/**/file"); err != nil || !slices.Equal(got, []string{r.Home + "/a/b/file"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// A door that starts at its first use resolves paths while the launcher may too.
func TestRememberingOnManyGoroutines(t *testing.T) {
	r := tree(t, nil)
	r.Written = func(string) bool { return false }
	remembering := r.Remembering()
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for i := range 2000 {
				if _, err := remembering.Resolve(r.Dir + "/a/" + strconv.Itoa(i)); !Missing(err) {
					t.Errorf("got %v for a missing file", err)
				}
			}
		})
	}
	all.Wait()
}

func TestGlobTakesAFoldersNameAsItIs(t *testing.T) {
	for _, name := range []string{`a\b`, `a\`, `\*`, "[a]{b,c}", "caf\xe9"} {
		dir := filepath.Join(t.TempDir(), name)
		if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/key", nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		r := Resolver{Dir: dir}
		for _, pattern := range []string{"./key", `./k\ey`, "./**/k*", "./{key,other}", filepath.Dir(dir) + "/*/{key,other}"} {
			if got, err := r.Glob(pattern); err != nil || len(got) != 1 || got[0] != dir+"/key" {
				t.Errorf("%q in %q matches %q, %v", pattern, name, got, err)
			}
		}
		if folder, rest := r.SplitPattern(`./*\\`); folder != dir || rest != `*\\` {
			t.Errorf("%q splits as %q and %q", name, folder, rest)
		}
	}
}
