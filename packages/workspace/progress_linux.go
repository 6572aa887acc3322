package workspace

import (
	"fmt"
	"sync"
	"time"
)

// progress tells of work that takes more than a second, and then ever less often, until stop is called.
func (k Keeper) progress(describe func() string) (stop func()) {
	if k.Progress == nil {
		return func() {}
	}
	done := make(chan struct{})
	var telling sync.WaitGroup
	telling.Go(func() {
		for pause := time.Second; ; pause = min(2*pause, 8*time.Second) {
			select {
			case <-done:
				return
			case <-time.After(pause):
				k.Progress(describe())
			}
		}
	})
	return func() {
		close(done)
		telling.Wait()
	}
}

func megabytes(bytes int64) string { return fmt.Sprint(bytes>>20, " MiB") }
