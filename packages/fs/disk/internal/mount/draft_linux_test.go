package mount

import (
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// slowEditor makes the file only when it is let go on.
type slowEditor struct {
	Editor        // nothing is written
	entered, goOn chan struct{}
	exists        atomic.Bool
}

func (*slowEditor) Close() {}

func (e *slowEditor) Commit(context.Context, string, *io.SectionReader, uint32) error {
	close(e.entered)
	<-e.goOn
	e.exists.Store(true)
	return nil
}

func TestALateReleaseDoesNotBringBackARemovedFile(t *testing.T) {
	room, err := os.Create(t.TempDir() + "/room")
	if err != nil {
		t.Fatal(err)
	}
	var drafts Drafts
	var both sync.WaitGroup
	e := &slowEditor{entered: make(chan struct{}), goOn: make(chan struct{})}
	d := drafts.Start("./gone", syscall.Stat_t{}, true, room, 1, e)
	both.Go(func() { d.Release(t.Context()) })
	<-e.entered
	both.Go(func() { close(e.goOn) })
	err = drafts.Remove("./gone", func(bool) error {
		e.exists.Store(false)
		return nil
	})
	both.Wait()
	if err != nil || e.exists.Load() {
		t.Errorf("the file exists: %v, %v", e.exists.Load(), err)
	}
}
