package broker

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

type fileID struct{ device, inode uint64 }

// privateAbstract moves an abstract name into a space of this sandbox's own, so that the
// app can neither reach the host's names nor take them.
func (b *Broker) privateAbstract(name string) address {
	const longest = unix.SizeofSockaddrUnix - 3 // after the family and the leading zero
	name = strings.TrimPrefix(name, b.abstract) // as getsockname reports it
	if len(b.abstract+name) > longest {
		digest := sha256.Sum256([]byte(name))
		name = hex.EncodeToString(digest[:])
	}
	return unixAddress("\x00" + b.abstract + name)
}

func (b *Broker) bindUnix(c *notify.Call, s *socket, a address) error {
	name, abstract, err := a.unixName()
	switch {
	case err != nil:
		return err
	case len(a) == 2: // any name will do
		return b.privateAbstract(rand.Text()).call(unix.SYS_BIND, s.fd)
	case abstract:
		return b.privateAbstract(name).call(unix.SYS_BIND, s.fd)
	}
	from := ""
	if _, own := notify.Own(name); own {
		from, name = path.Split(name)
	}
	dir, err := c.Open(unix.AT_FDCWD, from, true)
	if err != nil {
		return err
	}
	defer unix.Close(dir)
	umask, err := c.Field("status", "Umask", 8)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	var before unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_REALTIME_COARSE, &before) // files are stamped by this clock
	// Landlock decides where the file may be made, just as if the app made it.
	err = b.confined(func() error {
		if err := unix.Fchdir(dir); err != nil {
			return err
		}
		defer unix.Umask(unix.Umask(umask))
		return unixAddress(name).call(unix.SYS_BIND, s.fd)
	})
	if err == nil {
		b.remember(dir, name, before)
	}
	return err
}

// remember records a socket's file as made inside, unless an older one has been
// moved to its place. The file stays open, so that no other gets its inode.
func (b *Broker) remember(dir int, name string, since unix.Timespec) {
	for id, fd := range b.files {
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) != nil || stat.Nlink == 0 {
			unix.Close(fd)
			delete(b.files, id)
		}
	}
	fd, err := unix.Openat(dir, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	var stat unix.Statx_t
	err = unix.Statx(fd, "", unix.AT_EMPTY_PATH, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &stat)
	created := stat.Mtime
	if stat.Mask&unix.STATX_BTIME != 0 {
		created = stat.Btime
	}
	// Some file systems keep whole seconds.
	older := created.Sec < since.Sec || created.Sec == since.Sec && created.Nsec != 0 && int64(created.Nsec) < since.Nsec
	id := fileID{unix.Mkdev(stat.Dev_major, stat.Dev_minor), stat.Ino}
	if _, known := b.files[id]; err != nil || older || known {
		unix.Close(fd)
		return
	}
	b.files[id] = fd
}

func (b *Broker) connectUnix(c *notify.Call, s *socket, a address) error {
	name, abstract, err := a.unixName()
	if err != nil {
		return err
	} else if abstract {
		return b.privateAbstract(name).call(unix.SYS_CONNECT, s.fd)
	}
	fd, err := c.Open(unix.AT_FDCWD, name, true)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	f, err := describe(fd)
	if err != nil {
		return err
	}
	b.mu.Lock()
	_, madeInside := b.files[f.id]
	b.mu.Unlock()
	if !madeInside && !b.granted(f.path, spec.Connect) {
		return unix.EACCES
	}
	return unixAddress(f.handle).call(unix.SYS_CONNECT, s.fd)
}
