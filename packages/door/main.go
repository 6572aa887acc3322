package door

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/cmdline"
	"github.com/sharness-ai/sharness-go/packages/door/release"
	"github.com/sharness-ai/sharness-go/packages/door/startup"
	"github.com/sharness-ai/sharness-go/packages/door/text"
)

const (
	exitFailed       = 1
	exitUsage        = 2
	exitNotInstalled = 69
)

const usage = `Usage:
  NODE serve [--target T] [--policy FILE] [--root DIR] [--listen ADDRESS] [--session DIR] [--config FILE]
  NODE hello [--session DIR]
  NODE call [--session DIR] METHOD PATH [BODY | @FILE | -]
  NODE vectors
  NODE --version

serve    runs the node alone, and prints its URL and the app's PEM files;
         with --config it serves other machines, under an outside identity
hello    prints what a session's door is or, with no session, what this program is
call     sends one request to a session's door, and prints the answer's body
vectors  prints the door's conformance suite
`

// exit is an error with a status of its own and perhaps a next step.
type exit struct {
	status        int
	message, hint string
}

func (e exit) Error() string { return e.message }

// command is one run of a node's program.
type command struct {
	Door
	stdin          io.Reader
	stdout, stderr io.Writer
}

// Main is a node's whole program: the start-up protocol if a launcher started it,
// and otherwise the command that its arguments name. It does not return.
func (d Door) Main() {
	c := command{d, os.Stdin, os.Stdout, os.Stderr}
	if startup.Launched() {
		os.Exit(c.report(d.Serve(startup.Inherited())))
	}
	if len(os.Args) > 1 && os.Args[1] == "call" {
		c.Name = "sharness." + c.vocabulary() // any target's program calls the door, whichever target answers
	}
	os.Exit(c.report(c.run(context.Background(), os.Args[1:])))
}

func (c command) run(ctx context.Context, args []string) error {
	if len(args) == 0 {
		return c.misuse("name a command: serve, hello, call or vectors")
	}
	switch verb, args := args[0], args[1:]; verb {
	case "serve":
		return c.serve(ctx, args)
	case "hello":
		return c.hello(ctx, args)
	case "call":
		return c.call(ctx, args)
	case "vectors":
		if c.Vectors == nil {
			return fmt.Errorf("%s has no conformance suite", c.Name)
		}
		_, err := c.stdout.Write(c.Vectors)
		return err
	case "--version", "-v":
		_, err := fmt.Fprintln(c.stdout, ExecName(c.Name), "version", release.Version())
		return err
	case "help", "-h", "--help":
		return pflag.ErrHelp
	default:
		return c.misuse("unknown command %q", verb)
	}
}

func (c command) misuse(format string, args ...any) error {
	return exit{exitUsage, fmt.Sprintf(format, args...), "see `" + ExecName(c.Name) + " help`"}
}

// parse reads the flags that define declares, and checks the count of the other arguments.
func (c command) parse(args []string, least, most int, define func(*pflag.FlagSet)) ([]string, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	define(flags)
	err := flags.Parse(args)
	if err == nil {
		err = cmdline.Refuse(cmdline.Repeated(flags, args))
	}
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return nil, err
	case err != nil:
		return nil, c.misuse("%v", err)
	case flags.NArg() < least:
		return nil, c.misuse("an argument is missing")
	case flags.NArg() > most:
		return nil, c.misuse("unexpected argument %q", flags.Arg(most))
	}
	return flags.Args(), nil
}

// report prints an error and returns the exit status.
func (c command) report(err error) int {
	if err == nil {
		return 0
	}
	name := ExecName(c.Name)
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Fprint(c.stdout, strings.ReplaceAll(usage, "NODE", name), c.ownUsage())
		return 0
	}
	e, ok := errors.AsType[exit](err)
	if !ok {
		e = exit{status: exitFailed, message: err.Error()}
	}
	fmt.Fprintf(c.stderr, "%s: %s\n", name, text.Plain(e.message))
	if e.hint != "" {
		fmt.Fprintf(c.stderr, "hint: %s\n", text.Plain(e.hint))
	}
	return e.status
}
