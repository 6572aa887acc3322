package thaw

import (
	"net"
	"testing"
)

type flag struct{ frozen bool }

func (f *flag) Set(frozen bool) error {
	f.frozen = frozen
	return nil
}

func (*flag) Remove() {}

func TestFrozenOnlyWithoutConnections(t *testing.T) {
	f := &flag{frozen: true}
	gate := NewGate(f)
	hold := func() net.Conn {
		conn, _ := net.Pipe()
		conn, err := gate.Hold(conn)
		if err != nil || f.frozen {
			t.Fatalf("holding: %v, frozen %v", err, f.frozen)
		}
		return conn
	}
	first, second := hold(), hold()
	_, _ = first.Close(), first.Close()
	if f.frozen {
		t.Error("it is frozen while a connection is open")
	}
	second.Close()
	if !f.frozen {
		t.Error("it runs with no connection")
	}
	if err := gate.Open(); err != nil || hold().Close() != nil || f.frozen {
		t.Errorf("an open gate froze it again: %v", err)
	}
}
