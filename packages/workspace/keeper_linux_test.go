package workspace

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/sharness-ai/sharness-go/packages/workspace/tree"
)

// place is a keeper and a workspace.
type place struct {
	Keeper
	t    testing.TB
	work string
	runs int
}

func newPlace(t testing.TB) *place {
	return &place{Keeper: Keeper{Dir: t.TempDir()}, t: t, work: t.TempDir()}
}

func (p *place) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *place) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.work
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *place) name() string {
	p.runs++
	return fmt.Sprintf("run-%02d", p.runs)
}

func (p *place) run(script string) *Record {
	p.t.Helper()
	r, _, err := p.Begin(Plan{Name: p.name(), Roots: []string{p.work}})
	p.must(err)
	p.sh(script)
	record, err := r.End()
	p.must(err)
	return record
}

func (p *place) undo(name string) error {
	past, err := p.Open(name)
	if err != nil {
		return err
	}
	defer past.Close()
	u, err := past.Undo(p.name(), func(tree.Change) bool { return true }, false)
	if err != nil {
		return err
	}
	return u.Do()
}

func TestPruningKeepsWhatIsHeld(t *testing.T) {
	p := newPlace(t)
	p.sh("echo first >file")
	holding, plain := p.run("echo second >file; echo planted >\"$(printf 'a\\377')\".code-workspace"), p.run("echo third >file")
	p.must(p.prune(time.Now().Add(KeptFor-time.Hour), MaxStored))
	p.must(p.undo(plain.Name))
	p.must(p.prune(time.Now().Add(KeptFor+time.Hour), MaxStored))
	if err := p.undo(holding.Name); !errors.Is(err, ErrExpired) {
		t.Errorf("undoing a run that has expired gives %v", err)
	}
	if left := p.sh("cd " + p.Dir + "; ls runs; cat objects/*/*"); left != holding.Name+".json\nplanted" {
		t.Errorf("%q is left", left)
	}
	past, err := p.Open(holding.Name)
	p.must(err)
	defer past.Close()
	changes, err := past.HeldChanges()
	p.must(errors.Join(err, past.Accept(changes)))
	if got := p.sh("cat a*; ls " + p.Dir + "/held"); got != "planted" {
		t.Errorf("accepting gave %q", got)
	}
	p.run("rm file") // the stat cache must not name what is gone
	p.must(p.undo(fmt.Sprintf("run-%02d", p.runs)))
}

func TestPruningTakesTheOldestFirst(t *testing.T) {
	p := newPlace(t)
	var runs []*Record
	for range 4 {
		runs = append(runs, p.run("head -c 100000 /dev/urandom >file"))
	}
	p.run(":")
	p.must(p.prune(time.Now().Add(time.Hour), 350_000))
	if kept := p.sh("ls " + p.Dir + "/runs | xargs"); kept != "run-03.json run-04.json run-05.json" {
		t.Errorf("%s are kept", kept)
	}
	p.must(p.prune(time.Now().Add(time.Hour), 1))
	p.must(p.undo(runs[3].Name))
}

func TestALostCopyIsSavedAgainAfterABoot(t *testing.T) {
	p := newPlace(t)
	p.sh("echo precious >file; sleep .1")
	p.run(":")
	p.sh("cd " + p.Dir + `; truncate -s 0 $(grep -rl precious objects); sed -i 's/"boot":"/&x/' latest/*`)
	p.must(p.undo(p.run("rm file").Name))
	if got := p.sh("cat file"); got != "precious" {
		t.Errorf("the file has %q", got)
	}
}

func TestADamagedCopyIsNeverPutBack(t *testing.T) {
	p := newPlace(t)
	p.sh("echo precious >file")
	r := p.run("echo changed >file")
	p.sh("sed -i s/precious/spurious/ $(grep -rl precious " + p.Dir + "/objects)")
	if err := p.undo(r.Name); err == nil || !strings.Contains(err.Error(), "damaged") || p.sh("cat file; ls -A") != "changed\nfile" {
		t.Errorf("undo gives %v", err)
	}
}

func TestALaterFormatIsLeftAlone(t *testing.T) {
	p := newPlace(t)
	p.run("echo new >file")
	p.must(os.WriteFile(p.recordFile("later"), []byte(`{"version": 2}`), 0o600))
	if err := p.prune(time.Now().Add(2*KeptFor), 1); err == nil || !strings.Contains(err.Error(), "later release") {
		t.Errorf("pruning gives %v", err)
	}
	p.sh("grep -rq new " + p.Dir + "/objects")
}

func TestATreeTooDeepToWalkHidesNothingBesideIt(t *testing.T) {
	p, told := newPlace(t), ""
	p.Tell = func(message string) { told += message }
	r := p.run(`echo planted >.envrc; perl -e 'for (1..40) { mkdir $n = "x" x 250; chdir $n }'`)
	if len(r.Held) != 1 || !strings.Contains(told, "cannot be listed") {
		t.Errorf("it holds %v, and told %q", r.Held, told)
	}
}

func TestALargeFileTakesNoOtherCheckpointsRoom(t *testing.T) {
	p := newPlace(t)
	first := p.run("echo one >file")
	p.run("truncate -s 21G large")
	p.run("echo two >other")
	p.must(p.prune(time.Now().Add(time.Hour), MaxStored))
	p.must(p.undo(first.Name))
}

func TestNamesThatTheAppHasSeenDoNotBlockHolding(t *testing.T) {
	p := newPlace(t)
	r, _, err := p.Begin(Plan{Name: p.name(), Roots: []string{p.work}})
	p.must(err)
	p.sh("echo planted >.envrc; mkdir " + r.Temporary)
	_, err = r.End()
	p.must(err)
	p.sh("test ! -e .envrc")
}

func BenchmarkHoldAtExit(b *testing.B) {
	for _, files := range []int{2000, 8000} {
		b.Run(fmt.Sprint(files), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				p := newPlace(b)
				r, _, err := p.Begin(Plan{Name: p.name(), Roots: []string{p.work}})
				p.must(err)
				p.sh(fmt.Sprintf("mkdir -p .claude/hooks; for i in $(seq %d); do echo true >.claude/hooks/$i; done", files))
				b.StartTimer()
				if record, err := r.End(); err != nil || len(record.Held) != files {
					b.Fatalf("%d of %d files are held: %v", len(record.Held), files, err)
				}
			}
		})
	}
}
