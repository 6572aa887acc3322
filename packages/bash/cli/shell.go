package bashcli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	bashclient "github.com/sharness-ai/sharness-go/packages/bash/client"
)

// Claude Code ends each script with savesDirectory and a file's name, and reads the
// file to learn where the command went. A command cannot write the app's files, so
// the directory comes back at the end of standard error, after directoryMark.
const (
	savesDirectory = " && pwd -P >| "
	directoryMark  = "\x00sharness-ai-directory:"
)

// shell is this program under the name bash: it has the bash door run the real one
// with these arguments.
func shell(args []string) error {
	r := bashclient.Request{Profile: os.Getenv("SHARNESS_AI_BASH_PROFILE"), Args: append([]string{"bash"}, args...)}
	stderr, file := &marked{to: os.Stderr}, ""
	if last := len(args); last > 1 && slices.Contains(args[:last-1], "-c") {
		script := &r.Args[last]
		if i := strings.LastIndex(*script, savesDirectory); i >= 0 {
			if name := strings.Trim((*script)[i+len(savesDirectory):], "'"); filepath.IsAbs(name) && !strings.ContainsAny(name, "'\"$;&|\n") {
				file, *script = name, "exec 19>&2; "+(*script)[:i]+` && { printf '\0%s' `+directoryMark[1:]+"; pwd -P; } >&19"
			}
		}
	}
	var to io.Writer = os.Stderr
	if file != "" {
		to = stderr
	}
	err := runThroughDoor(context.Background(), r, to)
	if dir := stderr.finish(); dir != nil {
		_ = os.WriteFile(file, dir, 0o600) // without it, the caller stays where it was
	}
	return err
}

// marked passes a stream on, apart from a line that starts with directoryMark.
type marked struct {
	to        io.Writer
	held, dir []byte
}

func (m *marked) Write(piece []byte) (int, error) {
	const maxPath = 4096
	var out []byte
	for _, c := range piece {
		switch n := len(m.held); {
		case n >= len(directoryMark) && c == '\n':
			m.dir, m.held = append(m.held[len(directoryMark):], c), nil
		case n < len(directoryMark) && c == directoryMark[n], n >= len(directoryMark) && n < maxPath && c != 0:
			m.held = append(m.held, c)
		case c == 0:
			out, m.held = append(out, m.held...), []byte{c}
		default:
			out, m.held = append(append(out, m.held...), c), nil
		}
	}
	_, err := m.to.Write(out)
	return len(piece), err
}

// finish writes what was held back, and returns the last marked line.
func (m *marked) finish() []byte {
	if len(m.held) > 0 {
		_, _ = m.to.Write(m.held) // there is nowhere to report a failure
	}
	return m.dir
}
