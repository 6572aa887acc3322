package l0

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// probeRequest is what both runs of a probe attempt: the resources, then the canaries' acts.
type probeRequest struct {
	Resources []resource `json:"resources"`
	Canaries  *canaries  `json:"canaries"`
	Inside    bool       `json:"inside"`
}

// outcome is the result of one attempt.
type outcome struct {
	FileID string `json:"file_id,omitzero"`
	Error  string `json:"error,omitzero"`
}

// AttemptProbe reads a probeRequest, attempts it, and writes what happened for [Probe] to read.
func AttemptProbe(r io.Reader, w io.Writer) error {
	e := probeRequest{Canaries: new(canaries)}
	if err := json.UnmarshalRead(r, &e); err != nil {
		return err
	}
	var outcomes []outcome
	note := func(id string, err error) {
		outcomes = append(outcomes, outcome{FileID: id})
		if err != nil {
			outcomes[len(outcomes)-1].Error = cause(err)
		}
	}
	for _, t := range e.Resources {
		note(t.attempt(e.Inside))
	}
	for _, a := range e.Canaries.probeActs() {
		note("", a.try())
	}
	return json.MarshalWrite(w, outcomes)
}

// Probe runs this program outside any sandbox and, unless the chain is nil, in
// its app's. Given args, the program must call [AttemptProbe] with its standard
// input and output.
func Probe(host launcher.Host, compiled chain.Chain, args []string) (Survey, error) {
	s := Survey{Kernel: sandbox.Kernel(), Date: time.Now().UTC().Truncate(time.Second)}
	c, err := newCanaries(map[string]string{"proc": "/proc"})
	if err != nil {
		return s, fmt.Errorf("set up the canaries: %w", err)
	}
	defer c.close()
	var workspace string
	if compiled != nil {
		workspace = appOf(compiled).Workspace
	}
	e := probeRequest{Resources: findPaths(host, workspace), Canaries: c}
	variables, env := maskVariables(host.Env)
	e.Resources, host.Env = append(e.Resources, variables...), env
	input, err := json.Marshal(e)
	if err != nil {
		return s, err
	}
	outside, err := e.read(runUnsandboxed(host, args, input))
	if err != nil {
		return s, fmt.Errorf("make the attempts outside a sandbox: %w", err)
	}
	var d *deltaCounter
	if compiled != nil {
		report, err := launcher.Inspect(compiled, host)
		if err != nil {
			return s, err
		}
		e.Inside = true
		if input, err = json.Marshal(e); err != nil {
			return s, err
		}
		d = &deltaCounter{host: host, chain: compiled, report: report}
		if d.inside, err = e.read(trial(report, args, input)); err != nil {
			return s, err
		}
		d.Policy, d.Mode, s.Delta = compiled[0].Hash(), string(report.Mode), &d.Delta
	}
	s.Attempted = len(outside)
	home, _ := host.Paths.Resolve("~") // without one, paths are given in full
	for i, unsandboxed := range outside {
		if unsandboxed.Error != "" {
			continue
		}
		f, t := e.finding(i, home.Real)
		if d != nil {
			f.Standing, f.Detail = d.judge(t, unsandboxed, d.inside[i])
		}
		s.Findings = append(s.Findings, f)
	}
	return s, nil
}

// runUnsandboxed is trial with no sandbox.
func runUnsandboxed(host launcher.Host, args []string, input []byte) ([]byte, error) {
	cmd := exec.Command(sandbox.Self, args...)
	cmd.Args[0], cmd.Env, cmd.Stdin, cmd.Stderr = os.Args[0], host.Env, bytes.NewReader(input), os.Stderr
	return cmd.Output()
}

func (e probeRequest) read(output []byte, err error) (outcomes []outcome, _ error) {
	if err == nil {
		err = json.Unmarshal(output, &outcomes)
	}
	if want := len(e.Resources) + len(e.Canaries.probeActs()); err == nil && len(outcomes) != want {
		err = fmt.Errorf("%d of %d attempts were made", len(outcomes), want)
	}
	return outcomes, err
}

// finding names an attempt. For an act, the resource is empty.
func (e probeRequest) finding(i int, home string) (Finding, resource) {
	if i >= len(e.Resources) {
		a := e.Canaries.probeActs()[i-len(e.Resources)]
		return Finding{Kind: a.kind, Act: a.name, Standing: Reached}, resource{}
	}
	t := e.Resources[i]
	name := strings.ToValidUTF8(string(t.Name), "\uFFFD")
	if t.Op == opVariable {
		return Finding{Kind: "variable", Act: "read $" + name, Standing: Reached}, t
	} else if len(home) > 1 && policy.Within(name, home) {
		name = "~" + name[len(home):]
	}
	if t.Op == policy.OpSocket {
		return Finding{Kind: "network", Act: "find the socket " + name, Standing: Reached}, t
	}
	return Finding{Kind: "file", Act: string(t.Op) + " " + name, Standing: Reached}, t
}
