package notify

import (
	"bytes"
	"strconv"

	"golang.org/x/sys/unix"
)

// Call is one system call, whose thread is waiting.
type Call struct {
	request
	listener int
	// task and memory are the thread's folder in /proc and its mem file, or -1.
	task, memory int
}

// Thread returns the caller's thread id.
func (c *Call) Thread() int { return int(c.thread) }

// Int returns an argument that the kernel takes as an int.
func (c *Call) Int(i int) int { return int(int32(c.args[i])) }

// Arg returns an argument whole.
func (c *Call) Arg(i int) uint64 { return c.args[i] }

// Task returns a descriptor of the caller's folder in /proc, which stays the
// call's. It cannot come to mean another thread that gets the same id.
func (c *Call) Task() (int, error) {
	if c.task >= 0 {
		return c.task, nil
	}
	task, err := unix.Open("/proc/"+strconv.Itoa(c.Thread()), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if err := c.waiting(); err != nil {
		unix.Close(task)
		return -1, err
	}
	c.task = task
	return task, nil
}

func (c *Call) waiting() error {
	_, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id)
	return err
}

func (c *Call) openMemory() error {
	if c.memory >= 0 {
		return nil
	}
	task, err := c.Task()
	if err == nil {
		c.memory, err = unix.Openat(task, "mem", unix.O_RDWR|unix.O_CLOEXEC, 0)
	}
	return err
}

// readSome copies up to size bytes, as far as they are mapped.
func (c *Call) readSome(address uint64, size int) ([]byte, error) {
	if err := c.openMemory(); err != nil || size == 0 {
		return nil, err
	}
	data := make([]byte, size)
	n, err := unix.Pread(c.memory, data, int64(address))
	if err != nil {
		return nil, unix.EFAULT
	}
	return data[:n], c.waiting()
}

// Read copies the caller's memory. Whatever is decided from the copy must be
// carried out from the copy.
func (c *Call) Read(address uint64, size int) ([]byte, error) {
	data, err := c.readSome(address, size)
	if err == nil && len(data) < size {
		return nil, unix.EFAULT
	}
	return data, err
}

// String copies a path or a name.
func (c *Call) String(address uint64) (string, error) {
	data, err := c.readSome(address, unix.PathMax)
	text, _, ended := bytes.Cut(data, []byte{0})
	if err == nil && !ended {
		return "", unix.ENAMETOOLONG
	}
	return string(text), err
}

// Write fills the caller's memory.
func (c *Call) Write(address uint64, data []byte) error {
	if err := c.openMemory(); err != nil || len(data) == 0 {
		return err
	}
	if err := c.waiting(); err != nil {
		return err
	}
	if n, _ := unix.Pwrite(c.memory, data, int64(address)); n != len(data) {
		return unix.EFAULT
	}
	return nil
}

// Stat describes the file behind one of the caller's descriptors.
func (c *Call) Stat(fd int) (stat unix.Stat_t, err error) {
	task, err := c.Task()
	if err != nil {
		return stat, err
	}
	if err = unix.Fstatat(task, "fd/"+strconv.Itoa(fd), &stat, 0); err == unix.ENOENT { //nolint:errorlint // a bare errno
		err = unix.EBADF
	}
	return stat, err
}

// Give puts a copy of fd among the caller's descriptors, and returns its number.
func (c *Call) Give(fd int, closeOnExec bool) (int, error) {
	add := struct { // struct seccomp_notif_addfd
		id                            uint64
		flags, source, target, status uint32
	}{id: c.id, source: uint32(fd)}
	if closeOnExec {
		add.status = unix.O_CLOEXEC
	}
	return ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &add)
}

// Peek shows the call to something that only looks. What that reads does not count
// against [Proceed].
func (c *Call) Peek(look func(*Call)) {
	other := &Call{request: c.request, listener: c.listener, task: -1, memory: -1}
	defer other.close()
	look(other)
}

func (c *Call) close() {
	for _, fd := range []int{c.task, c.memory} {
		if fd >= 0 {
			unix.Close(fd)
		}
	}
}
