// Package mount serves a [Tree] on a FUSE connection that a sandbox has mounted.
//
// The host may change the same files at any time, so every lookup of a file and
// every stat reaches the tree, and no content is cached from one opening to the next.
package mount

import (
	"context"
	"io"
	"syscall"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Tree is what a mount shows. Paths are clean and relative. An error that wraps
// no [syscall.Errno] becomes EIO.
type Tree interface {
	Stat(path string) (syscall.Stat_t, error)
	List(path string) ([]fuse.DirEntry, error)
	Readlink(path string) (string, error)
	Access(path string, mask uint32) error
	Statfs(path string) (syscall.Statfs_t, error)
	Claim(path string, purpose Purpose) (*Claim, error)
	// Open takes the flags of open(2). ctx ends if the caller is interrupted.
	Open(ctx context.Context, path string, flags int, mode uint32) (File, error)
	Mkdir(ctx context.Context, path string) error
	Remove(ctx context.Context, path string) error
	// Rename moves a file. It refuses a folder with EXDEV, so that mv copies it.
	Rename(ctx context.Context, from, to string, replace bool) error
	// RefuseLink returns the error for making a link of either kind.
	RefuseLink(path string) error
	Chmod(ctx context.Context, path string, mode uint32) error
}

// File is an open file.
type File interface {
	io.ReaderAt
	// Write is told whether the caller's descriptor is in append mode.
	Write(ctx context.Context, data []byte, offset int64, appending bool) error
	Truncate(ctx context.Context, size int64) error
	// Flush is called at each close(2), with durable set at an fsync(2).
	Flush(ctx context.Context, durable bool) error
	Stat() (syscall.Stat_t, error)
	// Release ends the file, some time after its last close(2).
	Release(ctx context.Context)
}

// Writes reports whether open(2) with these flags could change anything.
func Writes(flags int) bool {
	return flags&unix.O_ACCMODE != unix.O_RDONLY || flags&(unix.O_TRUNC|unix.O_CREAT) != 0
}
