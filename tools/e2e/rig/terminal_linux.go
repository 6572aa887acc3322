package rig

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Terminal is an interactive bash in a tmux of the world's own.
type Terminal struct {
	w      *World
	socket string
}

// Terminal opens one, 120 columns by 40 lines. It closes when the test ends.
func (w *World) Terminal() *Terminal {
	w.t.Helper()
	term := &Terminal{w: w, socket: filepath.Join(w.Root, "tmux")}
	config := w.Write(term.socket+".conf", "set -g status off\nset -g escape-time 0\nset -g default-terminal screen-256color\n")
	w.Start(Need(w.t, "tmux"), "-S", term.socket, "-f", config, "-D")
	Await(w.t, "tmux", func() bool { return w.Exec("tmux", "-N", "-S", term.socket, "list-sessions").Exit == 0 })
	term.tmux("new-session", "-d", "-x", "120", "-y", "40", "env", "PS1=outside> ", Need(w.t, "bash"), "--norc", "--noprofile")
	term.Await("outside>")
	return term
}

func (term *Terminal) tmux(args ...string) string {
	term.w.t.Helper()
	return term.w.Exec("tmux", append([]string{"-N", "-S", term.socket}, args...)...).OK().Stdout
}

// Type types text, as it is.
func (term *Terminal) Type(text string) {
	term.w.t.Helper()
	term.tmux("send-keys", "-l", "--", text)
}

// Press presses keys, by tmux's names for them, such as C-c and Enter.
func (term *Terminal) Press(keys ...string) {
	term.w.t.Helper()
	term.tmux(append([]string{"send-keys"}, keys...)...)
}

// Enter types a line.
func (term *Terminal) Enter(line string) {
	term.w.t.Helper()
	term.Type(line)
	term.Press("Enter")
}

// Resize changes the window.
func (term *Terminal) Resize(columns, lines int) {
	term.w.t.Helper()
	term.tmux("resize-window", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(lines))
}

// Screen returns what is shown, with wrapped lines joined.
func (term *Terminal) Screen() string {
	term.w.t.Helper()
	return strings.TrimSpace(padding.ReplaceAllString(term.tmux("capture-pane", "-p", "-J"), "\n"))
}

var padding = regexp.MustCompile(` +\n`)

// Await returns the first of the texts that the screen shows, once it shows one.
func (term *Terminal) Await(texts ...string) (shown string) {
	term.w.t.Helper()
	term.until(strings.Join(texts, " or "), func(screen string) bool {
		for _, shown = range texts {
			if strings.Contains(screen, shown) {
				return true
			}
		}
		return false
	})
	return shown
}

// AwaitGone returns when the screen no longer shows the text.
func (term *Terminal) AwaitGone(text string) {
	term.w.t.Helper()
	term.until("the end of "+text, func(screen string) bool { return !strings.Contains(screen, text) })
}

// AwaitPrompt returns when the screen ends with the text.
func (term *Terminal) AwaitPrompt(text string) {
	term.w.t.Helper()
	term.until("the prompt "+text, func(screen string) bool { return strings.HasSuffix(screen, text) })
}

func (term *Terminal) until(what string, done func(screen string) bool) {
	term.w.t.Helper()
	if !eventually(func() bool { return done(term.Screen()) }) {
		term.w.t.Fatalf("gave up waiting for %s; the screen:\n%s", what, term.Screen())
	}
}

// Title returns the window's title.
func (term *Terminal) Title() string {
	term.w.t.Helper()
	return term.tmux("display-message", "-p", "#{pane_title}")
}

// Styled returns what is shown, with the sequences that would draw its attributes.
func (term *Terminal) Styled() string {
	term.w.t.Helper()
	return term.tmux("capture-pane", "-p", "-e", "-J")
}

// OpenClipboard puts text on the clipboard, and lets programs read and set it.
func (term *Terminal) OpenClipboard(text string) {
	term.w.t.Helper()
	term.tmux("set-option", "-s", "set-clipboard", "on", ";", "set-buffer", text)
}

// Clipboard returns what was last put there.
func (term *Terminal) Clipboard() string {
	term.w.t.Helper()
	return term.tmux("show-buffer")
}
