package door

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/spf13/pflag"

	"github.com/sharness-ai/sharness-go/packages/door/wire"
)

func sessionFlag(flags *pflag.FlagSet, dir *string) {
	flags.StringVar(dir, "session", os.Getenv(wire.SessionEnv), "")
}

func (c command) hello(ctx context.Context, args []string) error {
	var session, format string
	_, err := c.parse(args, 0, 0, func(flags *pflag.FlagSet) {
		sessionFlag(flags, &session)
		flags.StringVar(&format, "format", "json", "")
	})
	if err != nil {
		return err
	} else if format != "json" {
		return c.misuse("hello has one format, json")
	}
	hello, err := c.helloOf(ctx, session)
	if err != nil {
		return err
	}
	return printJSON(c.stdout, hello)
}

func (c command) helloOf(ctx context.Context, session string) (wire.Hello, error) {
	if session == "" {
		return c.Hello()
	}
	client, err := wire.Open(session, c.vocabulary())
	if err != nil {
		return wire.Hello{}, err
	}
	defer client.Close()
	return client.Hello(ctx)
}

func (c command) call(ctx context.Context, args []string) error {
	var session string
	args, err := c.parse(args, 2, 3, func(flags *pflag.FlagSet) {
		sessionFlag(flags, &session)
		flags.SetInterspersed(!bodyLooksLikeFlag(args))
	})
	if err != nil {
		return err
	}
	if session == "" {
		return exit{exitUsage, "there is no session to call", "run this inside a sandbox, or give --session the folder that `serve` printed its files in"}
	}
	client, err := wire.Open(session, c.vocabulary())
	if err != nil {
		return err
	}
	defer client.Close()
	body, err := c.bodyOf(args[2:])
	if err != nil {
		return err
	}
	resp, err := client.Do(ctx, strings.ToUpper(args[0]), args[1], body)
	if err != nil {
		return fmt.Errorf("the %s door did not answer: %w", c.vocabulary(), err)
	}
	defer resp.Body.Close()
	if resp.StatusCode < http.StatusMultipleChoices {
		_, err = io.Copy(c.stdout, resp.Body)
		return err
	}
	var v Verdict
	if json.UnmarshalRead(io.TeeReader(io.LimitReader(resp.Body, 1<<20), c.stdout), &v) != nil {
		v.Reason = http.StatusText(resp.StatusCode)
	}
	return exit{exitFailed, fmt.Sprintf("%d: %v", resp.StatusCode, v), v.Hint}
}

// bodyLooksLikeFlag lets a last argument such as "-5" or a PEM block be a body.
func bodyLooksLikeFlag(args []string) bool {
	n := len(args)
	return n >= 3 && strings.HasPrefix(args[n-2], "/v0/") && strings.HasPrefix(args[n-1], "-") &&
		!strings.HasPrefix(args[n-1], "--session=")
}

// bodyOf reads a body as curl's --data-binary does. The client closes a file.
func (c command) bodyOf(args []string) (io.Reader, error) {
	switch {
	case len(args) == 0:
		return nil, nil
	case args[0] == "-" || args[0] == "@-":
		return c.stdin, nil
	case strings.HasPrefix(args[0], "@"):
		return os.Open(args[0][1:])
	}
	return strings.NewReader(args[0]), nil
}

func printJSON[T wire.Hello | wire.Endpoint](w io.Writer, value T) error {
	text, err := json.Marshal(&value)
	if err == nil {
		_, err = w.Write(append(text, '\n'))
	}
	return err
}
