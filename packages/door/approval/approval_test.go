package approval

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type fixture struct {
	*Queue
	dir   string
	asked chan Question
}

// open makes a queue whose socket has a path too long for a sockaddr_un.
func open(t *testing.T) fixture {
	t.Helper()
	f := fixture{dir: filepath.Join(t.TempDir(), strings.Repeat("d", 150)), asked: make(chan Question)}
	err := os.Mkdir(f.dir, 0o700)
	if err == nil {
		f.Queue, err = Open(f.dir, func(q Question) { f.asked <- q })
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f fixture) ask(ctx context.Context, q Question) (id int64, answer <-chan bool) {
	result := make(chan bool, 1)
	go func() { result <- f.Ask(ctx, q) }()
	return (<-f.asked).ID, result
}

func TestEachAnswerReachesItsQuestionOnce(t *testing.T) {
	f := open(t)
	first, denied := f.ask(t.Context(), Question{Resource: "/a"})
	second, allowed := f.ask(t.Context(), Question{Resource: "/b"})
	if pending, err := Pending(t.Context(), f.dir); err != nil || len(pending) != 2 || pending[1].Resource != "/b" {
		t.Fatalf("pending: %v, %v", pending, err)
	}
	if err := Answer(t.Context(), f.dir, second, true); err != nil || !<-allowed {
		t.Errorf("yes: %v", err)
	}
	if err := Answer(t.Context(), f.dir, first, false); err != nil || <-denied {
		t.Errorf("no: %v", err)
	}
	if Answer(t.Context(), f.dir, first, true) == nil {
		t.Error("a question was answered twice")
	}
}

func TestAnythingButYesIsADenial(t *testing.T) {
	f := open(t)
	late, silent := f.ask(t.Context(), Question{Seconds: 1})
	ctx, cancel := context.WithCancel(t.Context())
	_, withdrawn := f.ask(ctx, Question{})
	_, closed := f.ask(t.Context(), Question{})
	cancel()
	if <-silent || <-withdrawn || Answer(t.Context(), f.dir, late, true) == nil {
		t.Error("silence or a withdrawal was taken for a yes")
	}
	if err := f.Close(); err != nil || <-closed {
		t.Errorf("closing: %v", err)
	}
	if pending, err := Pending(t.Context(), f.dir); err != nil || len(pending) != 0 {
		t.Errorf("an ended session: %v, %v", pending, err)
	}
}

func TestAFullDeskDenies(t *testing.T) {
	f := open(t)
	const most = 32
	for range most {
		f.ask(t.Context(), Question{})
	}
	if waiting := len(f.pending()); waiting != most {
		t.Fatalf("%d questions wait", waiting)
	}
	if f.Ask(t.Context(), Question{}) || len(f.pending()) != most {
		t.Error("the queue took one question too many")
	}
}

func TestAQuestionIsPlainText(t *testing.T) {
	got := Question{Role: "fs/disk", Subject: "app", Op: "write", Resource: "/a\r\x1b[K", Detail: "\u202e"}.String()
	if want := `app asks fs/disk to write /a\r\x1b[K: \u202e`; got != want {
		t.Errorf("got %s", got)
	}
}
