package testskip

import "testing"

// recorder is a test that notes each way in which it is ended, and goes on.
type recorder struct {
	testing.TB
	endings []string
}

func (r *recorder) Fatal(...any) { r.endings = append(r.endings, "failed") }
func (r *recorder) Skip(...any)  { r.endings = append(r.endings, "skipped") }

func TestWhatIsMissingFailsOnlyInCI(t *testing.T) {
	for ci, want := range map[string]string{"": "skipped", "true": "failed"} {
		t.Setenv("CI", ci)
		r := &recorder{TB: t}
		Missing(r, "a program")
		if got := r.endings[0]; got != want {
			t.Errorf("with CI=%s the test %s", ci, got)
		}
	}
}
