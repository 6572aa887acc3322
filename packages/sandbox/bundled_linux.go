package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/hostfs"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/seccomp"
)

// bundledEnv tells [Enter] that this process is a bundled door. Setting it can only take rights away.
const bundledEnv = "SHARNESS_AI_BUNDLED_DOOR"

// etcFolder is a variable for the tests' sake.
var etcFolder = "/etc"

// usedInEtc is what Go's resolver and its certificate pool read there, on the common distributions.
var usedInEtc = []string{
	"resolv.conf", "hosts", "nsswitch.conf",
	"ssl/certs", "ssl/cert.pem", "ssl/ca-bundle.pem", "pki/tls/certs", "pki/tls/cacert.pem", "pki/ca-trust", "ca-certificates",
}

// restrictBundled installs a bundled door's own filter. Its sandbox cannot, since the filter refuses execve.
func restrictBundled() {
	if os.Getenv(bundledEnv) == "" {
		return
	}
	if err := seccomp.RestrictDoor(); err != nil {
		fmt.Fprintln(os.Stderr, "the door cannot restrict itself:", err)
		os.Exit(1)
	}
}

// hideUnusedEtc masks all of a bundled door's /etc but what it uses, or is granted by name. The folder
// itself stays granted, so that the door follows a resolv.conf that the host replaces by rename.
func (f *files) hideUnusedEtc() error {
	if !f.host.BundledDoor {
		return nil
	}
	etc, _ := f.paths.Resolve(etcFolder) // if it is missing, it is not shown
	if !f.onlyRead(etc.Real) || f.traits.PinsSiblings && f.resolverCanBeReplaced(etc.Real) {
		return nil
	}
	var used []string
	for _, name := range usedInEtc {
		used = append(used, etcFolder+"/"+name)
	}
	for _, m := range f.confinement.Mounts {
		if m.Kind == policy.MountBind && m.Path != etcFolder {
			used = append(used, m.Path)
		}
	}
	if door := f.confinement.Door; door != nil {
		if door.Root != "" { // its files are what it serves
			return nil
		}
		for _, need := range door.Needs {
			used = append(used, need.Resource)
		}
	}
	var kept []string
	for _, name := range used {
		p, _ := f.paths.Resolve(name) // where it is, or would be
		kept = append(kept, p.Real)
		for _, link := range p.Links {
			kept = append(kept, link.At)
		}
	}
	return f.hideAllBut(etc.Real, kept)
}

// resolverCanBeReplaced is false if resolv.conf is a mount point, or a link out of the folder: then its grant is by inode anyway.
func (f *files) resolverCanBeReplaced(etc string) bool {
	p, _ := f.paths.Resolve(etc + "/resolv.conf") // one that is missing may come
	var stat unix.Statx_t
	mounted := unix.Statx(unix.AT_FDCWD, p.Real, 0, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
	return policy.Within(p.Real, etc) && !mounted
}

// hideAllBut leaves symbolic links, which show only their targets' names.
func (f *files) hideAllBut(p string, kept []string) error {
	if slices.ContainsFunc(kept, func(k string) bool { return policy.Within(p, k) }) {
		return nil
	}
	if !slices.ContainsFunc(kept, func(k string) bool { return policy.Within(k, p) }) || !hostfs.IsFolder(p) {
		f.hide(p)
		if m, masked := f.tree[p]; masked {
			m.Optional = true // a door is built at its first use, which may be hours later
			f.tree[p] = m
		}
		return nil
	}
	entries, err := os.ReadDir(p)
	if err != nil && unix.Access(p, unix.X_OK) == nil {
		return fmt.Errorf("what a door does not use cannot be hidden: %w", err)
	}
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			continue
		}
		if err := f.hideAllBut(p+"/"+entry.Name(), kept); err != nil {
			return err
		}
	}
	return nil
}
