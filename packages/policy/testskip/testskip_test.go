package testskip

import (
	"runtime"
	"testing"
)

// ending is a test that says how it was ended.
type ending struct {
	testing.TB
	how chan string
}

func (e ending) Fatal(...any) { e.how <- "failed"; runtime.Goexit() }
func (e ending) Skip(...any)  { e.how <- "skipped"; runtime.Goexit() }

func TestWhatIsMissingFailsOnlyInCI(t *testing.T) {
	for ci, want := range map[string]string{"": "skipped", "true": "failed"} {
		t.Setenv("CI", ci)
		e := ending{t, make(chan string)}
		go Missing(e, "a program")
		if got := <-e.how; got != want {
			t.Errorf("with CI=%s the test %s", ci, got)
		}
	}
}
