package launcher

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// spareThreads is about twice what the launcher blocks in system calls to start a door.
const spareThreads = 10

// reserveThreads has the Go runtime make threads now, which it keeps while they are idle.
// If it needs a new one while the limit on processes is met, it ends the launcher.
var reserveThreads = sync.OnceFunc(func() {
	var locked sync.WaitGroup
	locked.Add(spareThreads)
	for range spareThreads {
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		}()
	}
})

// startWhenPossible starts a door at its first use. A shortage of processes passes, so
// it tries again until the session ends. What the app has sent waits in the listeners.
func (n *node) startWhenPossible() error {
	if n.Door.IsRemote() {
		return n.start()
	}
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := n.startProcess()
		if err == nil {
			return n.open()
		} else if !isShortage(err) {
			return err
		}
		n.close()
		n.link, n.box, n.ended = nil, nil, nil
		if pause == 50*time.Millisecond {
			n.session.tell(fmt.Sprintf("%s cannot start while the limit on processes is met; what goes through it waits", n.Door.Name))
		}
		select {
		case <-n.ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// isShortage goes by the text, since the error may be the last words of another
// process: EAGAIN from clone, or the Go runtime's report of that.
func isShortage(err error) bool {
	return slices.ContainsFunc([]string{syscall.EAGAIN.Error(), "failed to create new OS thread", "pthread_create failed"}, func(words string) bool {
		return strings.Contains(err.Error(), words)
	})
}
