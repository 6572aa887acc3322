package pace

import (
	"errors"
	"net"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyAStallOrADripIsCutOff(t *testing.T) {
	for _, c := range []struct {
		name          string
		bytes         int
		peerWait, own time.Duration
		cut           bool
	}{
		{"steady", MinRate, time.Second, 0, false},
		{"a drip", 10, time.Second, 0, true},
		{"a stall", 100 * MinRate, 6 * time.Second, 0, true},
		{"the reader is the slow one", 10, 0, time.Hour, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			ours, peer := net.Pipe()
			meter, buffer := New(5*time.Second, ours.SetReadDeadline), make([]byte, c.bytes)
			var err error
			for i := 0; i < 100 && err == nil; i++ {
				time.Sleep(c.own)
				write := time.AfterFunc(c.peerWait, func() { _, _ = peer.Write(make([]byte, c.bytes)) })
				_, err = meter.Do(ours.Read, buffer)
				write.Stop()
			}
			if errors.Is(err, os.ErrDeadlineExceeded) != c.cut {
				t.Errorf("%s: %v", c.name, err)
			}
		})
	}
}
