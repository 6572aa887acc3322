package broker

import (
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/notify"
)

// legacyCalls are the older forms, which newer architectures never had.
func (b *Broker) legacyCalls() map[int]notify.Handler {
	const seconds, microseconds timeForm = 0, 1000
	return map[int]notify.Handler{
		unix.SYS_CHMOD:     b.change(byPath, chmod(1)),
		unix.SYS_CHOWN:     b.change(byPath, chown(1)),
		unix.SYS_LCHOWN:    b.change(byLink, chown(1)),
		unix.SYS_UTIME:     b.change(byPath, setTimes(1, seconds)),
		unix.SYS_UTIMES:    b.change(byPath, setTimes(1, microseconds)),
		unix.SYS_FUTIMESAT: b.change(orDescriptor(at(0)), setTimes(2, microseconds)),
	}
}
