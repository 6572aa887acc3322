package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// The kernel stops a killed process's write between two pages. So an append within
// one page is whole or absent by itself, a large one replaces the file, and any
// other sets an extended attribute by which the next door cuts off what is torn.
const (
	pageSize = 4096
	// An append is large beyond largeAppend bytes, if the file is not maxCopied times larger still.
	largeAppend, maxCopied = 64 << 10, 64
	// The attribute has a version, and the file's sizes before and after.
	appendAttribute, noteFormat = "user.sharness.append", "1 %d %d"
	// lockWait is how long another door may keep a file.
	lockWait = 30 * time.Second
)

func (d *disk) Append(p string, content *io.SectionReader) error {
	more := content.Size()
	large := more > largeAppend && !d.pinned[p] && d.replaceable(p)
	return d.appending(p, func(dir *os.Root, file *os.File, info fs.FileInfo) error {
		size := info.Size()
		if large && size <= more*maxCopied {
			whole := []*io.SectionReader{io.NewSectionReader(file, 0, size), content}
			// If the folder is closed to the door, or the disk has no room for a copy, the other way may do.
			if (draft{dir: dir, name: tempName(), content: whole, mode: info.Mode().Perm(), exact: true}).replace(info.Name()) == nil {
				return syncFolder(dir)
			}
		}
		if size%pageSize+more > pageSize {
			_ = unix.Fsetxattr(int(file.Fd()), appendAttribute, fmt.Appendf(nil, noteFormat, size, size+more), 0) // not every file system keeps one
			defer removeAppendAttribute(file)
		}
		if err := extend(file, size, content); err != nil {
			return errors.Join(err, file.Truncate(size))
		}
		return nil
	})
}

// replaceable reports whether a file is the door's user's, and no program has it
// open for writing: what that wrote next would be lost. F_SETLEASE with F_RDLCK succeeds only then.
func (d *disk) replaceable(p string) bool {
	_, content, err := d.Open(p)
	file, ok := content.(*os.File)
	if err != nil || !ok {
		return false
	}
	defer file.Close()
	var stat unix.Stat_t
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return err == nil && unix.Fstat(int(file.Fd()), &stat) == nil && int(stat.Uid) == os.Geteuid()
}

// appending opens a file, keeps other doors from it, and cuts off a torn append.
func (d *disk) appending(p string, do func(*os.Root, *os.File, fs.FileInfo) error) error {
	dir, named, err := d.find(p)
	if err != nil {
		return err
	}
	defer dir.Close()
	file, _, err := openFile(dir, named, os.O_RDWR|os.O_APPEND)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := lock(dir, named, file)
	if err != nil {
		return err
	}
	if size, torn := wholeSize(file, info.Size()); torn {
		if err := file.Truncate(size); err != nil {
			return err
		} else if info, err = file.Stat(); err != nil {
			return err
		}
	}
	removeAppendAttribute(file)
	return do(dir, file, info)
}

// lock takes flock(2), and then describes the file again, unless another door replaced it meanwhile.
// A file system without locks leaves each door to itself.
func lock(dir *os.Root, named fs.FileInfo, file *os.File) (fs.FileInfo, error) {
	deadline := time.Now().Add(lockWait)
	for errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		if time.Now().After(deadline) {
			return nil, errors.New("another program keeps the file locked")
		}
		time.Sleep(time.Millisecond)
	}
	now, err := lstat(dir, named.Name())
	if err != nil || !os.SameFile(now, named) {
		return nil, fsdoor.ErrChanged
	}
	return now, nil
}

// wholeSize returns a file's size without an append that is unfinished. One that
// does not end with a page has since been added to by another program, and stays.
func wholeSize(file *os.File, size int64) (_ int64, torn bool) {
	var before, after int64
	note := make([]byte, 64)
	n, err := unix.Fgetxattr(int(file.Fd()), appendAttribute, note)
	if err == nil {
		_, err = fmt.Sscanf(string(note[:n]), noteFormat, &before, &after)
	}
	if err != nil || before < 0 || size <= before || size >= after || size%pageSize != 0 {
		return size, false
	}
	return before, true
}

func removeAppendAttribute(file *os.File) {
	if _, err := unix.Fgetxattr(int(file.Fd()), appendAttribute, nil); err == nil {
		_ = unix.Fremovexattr(int(file.Fd()), appendAttribute) // one that stays no longer matches the file's size
	}
}

// extend ends each write but the last with a page, as wholeSize expects.
func extend(file *os.File, size int64, content *io.SectionReader) error {
	buffer := make([]byte, min(content.Size(), 256*pageSize))
	for done := int64(0); done < content.Size(); {
		part := buffer[:min(content.Size()-done, 256*pageSize-(size+done)%pageSize)]
		if _, err := io.ReadFull(io.NewSectionReader(content, done, int64(len(part))), part); err != nil {
			return err
		} else if _, err := file.Write(part); err != nil {
			return err
		}
		done += int64(len(part))
	}
	return file.Sync()
}
