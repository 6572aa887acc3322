//go:build slow

package guest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sharness-ai/sharness-go/packages/policy/testskip"
	"github.com/sharness-ai/sharness-go/tools/e2e/rig"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, dir string, argv ...string) string {
	t.Helper()
	cmd := exec.Command(argv[0], argv[1:]...)
	var stderr strings.Builder
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0"), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, &stderr)
	}
	return string(out)
}

// kernel returns a folder with Debian's current 6.1 kernel, as vmlinuz, and its
// modules. It is kept in the user's cache.
func kernel(t *testing.T) string {
	name := regexp.MustCompile(`linux-image-6\.1\.\S+`).FindString(run(t, "", rig.Need(t, "apt-cache"), "depends", "linux-image-cloud-amd64"))
	if name == "" {
		testskip.Missing(t, "the package lists of Debian 12")
	}
	cache, err := os.UserCacheDir()
	must(t, err)
	kept := filepath.Join(cache, "sharness-guest", name+".d")
	if _, err := os.Stat(kept); err == nil {
		return kept
	}
	must(t, os.MkdirAll(filepath.Dir(kept), 0o755))
	run(t, t.TempDir(), "sh", "-ec", `apt-get download "$1"; dpkg-deb --fsys-tarfile ./*.deb | tar -x
		mkdir "$2.$$"; mv boot/vmlinuz-* "$2.$$/vmlinuz"; find lib -name '*.ko' -exec mv -t "$2.$$" {} +; mv "$2.$$" "$2"`, "sh", name, kept)
	return kept
}

// image is the guest's root folder, while it is being filled.
type image struct {
	*testing.T
	root string
}

// add copies files of this machine to the same place, with the libraries of those that have any.
func (i image) add(paths ...string) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			testskip.Missing(i.T, path)
		}
		libraries, _ := exec.Command("ldd", path).Output() // fails for all but a dynamic program
		files := append(regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1), path)
		run(i.T, "", append([]string{"cp", "--dereference", "--parents", "--update", "--target-directory", i.root}, files...)...)
	}
}

// initramfs returns the guest's whole file system.
func initramfs(t *testing.T) string {
	i := image{t, t.TempDir()}
	run(t, i.root, "sh", "-ec", `chmod 755 .; mkdir -p usr/bin usr/lib usr/lib64 opt dev proc sys run; mkdir -p -m 1777 tmp var/tmp
		for dir in bin lib lib64; do ln -s usr/$dir .; done; ln -s ../run var/run`)
	i.add("/usr/bin/busybox", "/usr/bin/git", "/usr/lib/systemd/systemd", "/usr/bin/systemd-run", "/usr/bin/busctl", "/usr/bin/dbus-daemon",
		"/usr/share/dbus-1/system.conf", "/usr/share/dbus-1/session.conf", "/usr/share/dbus-1/system.d/org.freedesktop.systemd1.conf")
	run(t, i.root, "sh", "-ec", `for name in $(usr/bin/busybox --list); do test -e usr/bin/$name || ln -s busybox usr/bin/$name; done`)
	run(t, "", "cp", "-R", "root/.", i.root)
	run(t, kernel(t), "cp", "overlay.ko", "fuse.ko", "brd.ko", i.root+"/opt")
	run(t, rig.Checkout("cmd/sharness-ai"), "go", "build", "-ldflags=-s", "-o", i.root+"/opt/sharness-ai", ".")
	run(t, rig.Checkout("packages/sandbox"), "go", "test", "-c", "-ldflags=-s", "-o", i.root+"/opt/sandbox.test", ".")
	run(t, "", "go", "test", "-c", "-ldflags=-s", "-tags", "guest", "-o", i.root+"/opt/inside.test", "./inside")
	archive := filepath.Join(t.TempDir(), "initramfs")
	run(t, i.root, "sh", "-ec", `chmod -R a+rX .; find . | "$1" --quiet --create --format=newc --owner=0:0 >"$2"`, "sh", rig.Need(t, "cpio"), archive)
	return archive
}
