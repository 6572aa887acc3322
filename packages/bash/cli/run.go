package bashcli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	bashclient "github.com/sharness-ai/sharness-go/packages/bash/client"
	bashrules "github.com/sharness-ai/sharness-go/packages/bash/rules"
	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/door/frontend/say"
	"github.com/sharness-ai/sharness-go/packages/door/wire"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

func verbs(usual frontend.Verbs) []*cobra.Command {
	var r bashclient.Request
	run := &cobra.Command{
		Use:         "run [--profile P] -- COMMAND [ARG...]",
		Short:       "Run one command in a fresh sandbox, through the session's bash door",
		Example:     "  sharness-ai bash run --profile analyse -- grep -r TODO .",
		Args:        cobra.MinimumNArgs(1),
		Annotations: map[string]string{frontend.Launches: "true"},
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Args = args
			return runThroughDoor(cmd.Context(), r, os.Stderr)
		},
	}
	flags := run.Flags()
	flags.SetInterspersed(false) // the command's flags are its own
	flags.StringVar(&r.Profile, "profile", "", "analyse, build or admin (default: the first of build, admin and analyse that is offered)")
	flags.StringVar(&r.Dir, "dir", "", "the working `FOLDER` (default: this one)")
	flags.Int64Var(&r.MaxSeconds, "timeout", 0, "stop the command after this many `SECONDS`")
	flags.Int64Var(&r.MaxOutputBytes, "max-output", 0, "stop the command once it has printed more than this many `BYTES`")
	_ = run.RegisterFlagCompletionFunc("profile", frontend.OneOf(bashrules.ProfileAnalyse, bashrules.ProfileBuild, bashrules.ProfileAdmin)) // the flag exists
	return []*cobra.Command{run, usual.Hello, usual.Call}
}

func runThroughDoor(ctx context.Context, r bashclient.Request, stderr io.Writer) error {
	session := os.Getenv(wire.SessionEnv)
	if session == "" {
		return &policy.Refusal{Err: errors.New("there is no session here"), Hint: "run this inside `sharness-ai contain --profile orchestrator`"}
	}
	client, err := wire.Open(session, bashrules.Name)
	if err != nil {
		return err
	}
	defer client.Close()
	if r.Dir, err = filepath.Abs(r.Dir); err != nil {
		return err
	}
	var stdin io.Reader = os.Stdin
	if null, _ := os.Stat(os.DevNull); isFile(os.Stdin, null) {
		stdin = nil
	}
	end, err := bashclient.Run(ctx, client, r, stdin, os.Stdout, stderr)
	if v, ok := errors.AsType[wire.Verdict](err); ok {
		return &policy.Refusal{Err: errors.New(withRow(v.Reason, v.Row)), Hint: v.Hint}
	} else if err != nil {
		return err
	}
	if end.Reason != "" {
		say.Line(os.Stderr, "%s", withRow(end.Reason, end.Row))
	}
	return frontend.Exit(*end.Exit)
}

func isFile(f *os.File, other os.FileInfo) bool {
	info, err := f.Stat()
	return err == nil && os.SameFile(info, other)
}

func withRow(reason, row string) string {
	if row == "" {
		return reason
	}
	return reason + " (row: " + row + ")"
}
