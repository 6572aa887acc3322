package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// askWithDiff asks a person at a terminal, and shows a diff as often as they like. Without one, the answer is no.
func askWithDiff(question string, diff func()) bool {
	foreground, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	if err != nil || foreground != unix.Getpgrp() || !term.IsTerminal(unix.Stderr) {
		return false
	}
	for {
		key := readKey(question + " [y]es, [d]iff, [N]o: ")
		fmt.Fprintln(os.Stderr, key)
		if key != "d" {
			return key == "y"
		}
		diff()
		question = "\n" + question[strings.LastIndexByte(question, '\n')+1:]
	}
}

// readKey returns "y", "d" or "n". Only what comes after a silence counts, and only a key alone or
// a word and Enter: keys typed for the app, and the terminal's late answers to it, can have a y too.
func readKey(prompt string) string {
	state, err := term.MakeRaw(unix.Stdin)
	if err != nil {
		return "n"
	}
	defer term.Restore(unix.Stdin, state) //nolint:errcheck // the terminal is gone
	readBurst(silence)
	fmt.Fprint(os.Stderr, strings.ReplaceAll(prompt, "\n", "\r\n"))
	for {
		burst, open := readBurst(-time.Millisecond)
		switch word := strings.ToLower(strings.TrimSpace(burst)); {
		case !open, word == "", word == "n", word == "no", word == "q", word == "\x1b", strings.ContainsAny(word, "\x03\x04"):
			return "n"
		case word == "y", word == "yes", word == "d", word == "diff":
			return word[:1]
		}
	}
}

const silence = 100 * time.Millisecond

// readBurst waits for input, for ever if first is negative, and returns all that comes until a silence.
func readBurst(first time.Duration) (burst string, open bool) {
	buffer := make([]byte, 256)
	for wait := first; ; {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, int(wait.Milliseconds()))
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil || ready == 0 {
			return burst, err == nil
		}
		n, _ := unix.Read(unix.Stdin, buffer) // nothing, once the terminal has hung up
		if n <= 0 || len(burst) > 1<<20 {
			return burst, false
		}
		burst, wait = burst+string(buffer[:n]), silence
	}
}
