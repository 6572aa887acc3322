package e2e

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

// unpackReview fills a world from a sample that testdata/reviews/make.sh made with a released program.
func unpackReview(t *testing.T, w *rig.World, sample string) {
	t.Helper()
	must := func(errs ...error) {
		t.Helper()
		if err := errors.Join(errs...); err != nil {
			t.Fatal(err)
		}
	}
	file, err := os.Open(rig.Checkout("tools/e2e/testdata/reviews/" + sample + ".tar.gz"))
	must(err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	must(err)
	for archive := tar.NewReader(unzipped); ; {
		h, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		must(err)
		text, err := io.ReadAll(archive)
		must(err)
		path := w.Path("~/" + h.Name)
		switch h.Typeflag {
		case tar.TypeDir:
			w.Mkdir(path)
		case tar.TypeReg:
			w.Write(path, strings.ReplaceAll(string(text), "/tmp/sample", w.Home))
		case tar.TypeSymlink:
			must(os.Symlink(h.Linkname, path), os.Lchown(path, w.UID, w.GID))
			continue
		default: // a whiteout, or another name of one
			must(unix.Mknod(path, unix.S_IFCHR, 0))
			continue
		}
		for key, value := range h.PAXRecords {
			if name, ok := strings.CutPrefix(key, "SCHILY.xattr."); ok {
				must(unix.Setxattr(path, name, []byte(value), 0))
			}
		}
		defer func() { must(os.Chmod(path, os.FileMode(h.Mode)), os.Chtimes(path, h.ModTime, h.ModTime)) }() // upwards, since a mode can close a folder
	}
}

// restampBases supplies what no archive keeps: the inode and ctime by which a file that the run deleted is known.
func restampBases(t *testing.T, w *rig.World) {
	t.Helper()
	found, err := filepath.Glob(w.State("v1/reviews/*/bases.json"))
	if len(found) != 1 {
		t.Fatal(found, err)
	}
	deleted := regexp.MustCompile(`("\\"0/([^\\]+)\\"":\{"held":\{"mode":33188,"size":\d+),"inode":\d+(,"mtime":\d+),"ctime":\d+\}\}`)
	w.Write(found[0], deleted.ReplaceAllStringFunc(w.Read(found[0]), func(entry string) string {
		parts := deleted.FindStringSubmatch(entry)
		var now unix.Stat_t
		if unix.Lstat(w.Path(parts[2]), &now) != nil {
			return entry
		}
		return fmt.Sprintf(`%s,"inode":%d%s,"ctime":%d}}`, parts[1], now.Ino, parts[3], now.Ctim.Nano())
	}))
}

func TestReviewOfTheLastReleaseAppliesWhole(t *testing.T) {
	for _, sample := range []string{"1-pending", "1-killed"} {
		t.Run(sample, func(t *testing.T) {
			w := world(t)
			rig.Need(t, "git")
			t.Cleanup(func() { w.Sh("chmod -R u+rwx ~") })
			unpackReview(t, w, sample)
			restampBases(t, w)
			w.Sh("git update-index -q --refresh; git update-index --force-write-index").OK() // only its digest tells that it stages the same
			reviewVerb(w).OK().Prints(w.Workspace)
			reviewVerb(w, "diff").OK().Prints("deleted   gone/deep/f", "renamed   moved -> todir/moved").Omits("CHANGED OUTSIDE")
			if sample == "1-pending" {
				reviewVerb(w, "diff").OK().Prints("shut/in/f  (mode 0000)", " edited\n+new\n")
				reviewVerb(w, "apply").Exits(1).Says("would run", ".envrc")
				w.Sh("cp .git/index ~/index; git rm -q --cached edited").OK()
				reviewVerb(w, "apply", "--yes").Exits(1).Says("changed outside", ".git/index")
				w.Sh("cp ~/index .git/index").OK()
			}
			reviewVerb(w, "apply", "--yes").OK()
			reviewVerb(w).OK().Prints("no review is pending")
			w.Sh(`for f in shut shut/in shut/in/f; do stat -c %a $f; chmod 700 $f; done; git fsck; git log --format=%s
				cat .envrc link tofile todir/f todir/moved shut/in/f`).OK().PrintsOnly("0\n0\n0\ninside\nfirst\nx\nedited\nnew\nnew\nnew\nmoved\nnew")
			left := strings.Fields(w.Sh("ls -A . todir").OK().Stdout)
			if want := strings.Fields(".: .envrc .git edited link shut todir tofile todir: f moved"); !slices.Equal(left, want) {
				t.Errorf("the workspace has %q", left)
			}
		})
	}
}
