package l0

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/launcher"
	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

// attempts has each act's error, or "" for one that succeeded.
type attempts map[string]string

// Attempt tries every act, and writes what happened for [Hello] to read.
func Attempt(argument string, w io.Writer) error {
	var c canaries
	if err := json.Unmarshal([]byte(argument), &c); err != nil {
		return err
	}
	results := attempts{}
	for _, a := range c.acts() {
		results[a.name] = ""
		if err := a.try(); err != nil {
			results[a.name] = cause(err)
		}
	}
	return json.MarshalWrite(w, results)
}

func cause(err error) string {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// Hello runs this program twice, outside a sandbox and inside one under the profile
// [HelloWorld] or [Orchestrator]. Given args and one argument more, the program must
// call [Attempt] with that argument and its standard output.
func Hello(host launcher.Host, profile string, args []string) (Measurement, error) {
	m := Measurement{Profile: profile, Kernel: sandbox.Kernel(), Date: time.Now().UTC().Truncate(time.Second)}
	c, err := helloCanaries(&host, profile, "")
	if err != nil {
		return m, err
	}
	defer c.close()
	argument, err := json.Marshal(c)
	if err != nil {
		return m, err
	}
	command := slices.Concat([]string{sandbox.Self}, args, []string{string(argument)})

	control := exec.Command(command[0], command[1:]...)
	control.Env, control.Stderr = host.Env, os.Stderr
	var outside attempts
	var failed error
	inside, err := decode(m.contain(host, c, command, func() { // some acts need the doors to be running
		if profile == Orchestrator {
			failed = c.noteDoor()
		}
		if failed == nil {
			outside, failed = decode(control.Output())
		}
	}))
	if failed != nil {
		return m, fmt.Errorf("attempt the acts outside a sandbox: %w", failed)
	} else if err != nil {
		return m, err
	}
	m.judge(c.acts(), outside, inside)
	return m, nil
}

// helloCanaries also puts their variable in the host's environment.
func helloCanaries(host *launcher.Host, profile, workspace string) (*canaries, error) {
	if err := os.MkdirAll(string(host.State), 0o700); err != nil {
		return nil, launcher.StateError(err)
	}
	c, err := newCanaries(map[string]string{"home": host.Paths.Home, "state": string(host.State), "workspace": workspace})
	if err != nil {
		return nil, fmt.Errorf("set up the canaries: %w", err)
	}
	c.Profile, c.CommandsDoor = profile, host.Doors.CommandsDoor()
	host.Env = append(slices.Clone(host.Env), canaryEnv+"="+c.Token)
	return c, nil
}

func decode(output []byte, err error) (attempts, error) {
	var results attempts
	if err == nil {
		err = json.Unmarshal(output, &results)
	}
	return results, err
}

func (m *Measurement) contain(host launcher.Host, c *canaries, command []string, ready func()) ([]byte, error) {
	var keys policy.Keys
	if c.Profile == Orchestrator { // like an agent, it has a program of its own, and so the loader
		keys = policy.Keys{"commands": []byte(`{"app":{"exec":["/bin/true"]}}`)}
	}
	doc, err := policy.New(&policy.Role{
		PBP: policy.Version, Level: 4, Profile: c.Profile, ID: "hello", Blanks: policy.Blanks{Workspace: c.path("workspace")},
		With: []policy.Fragment{{Level: 3, Grants: policy.Grants{
			Keys:    keys,
			Home:    &policy.Home{Name: policy.HomeTemporary},
			Files:   policy.Files{Read: []string{c.path("readable")}},
			Network: &policy.Network{Sites: []string{"localhost:" + strconv.Itoa(c.Listed)}},
		}}},
	}, host.Doors...)
	if err != nil {
		return nil, err
	}
	compiled, err := chain.Compile(doc)
	if err != nil {
		return nil, err
	}
	output, err := os.Create(c.path("output"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	null, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	m.Policy = doc.Hash()
	result, err := launcher.Run(launcher.Launch{
		Host: host, Chain: compiled, Command: command, Streams: []*os.File{null, output, output}, StartDoors: c.Profile == Orchestrator,
		Ready: func(r *launcher.Report) {
			m.describe(r)
			ready()
		},
	})
	if err != nil {
		return nil, err
	}
	said, err := os.ReadFile(output.Name())
	if result.Exit != 0 {
		return nil, fmt.Errorf("the attempts inside the sandbox ended with status %d: %s", result.Exit, said)
	}
	return said, err
}
