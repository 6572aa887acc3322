package cli

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/frontend"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// flagOf has the flag behind each key of a sentence, and of the fragment of flags, that is no door's.
var flagOf = map[string]string{
	"agent": "agent", "profile": "profile", "workspace": "workspace", "output": "output", "subcommand": "subcommand",
	"memory_mb": "memory", "pids": "pids", "seconds": "timeout", "env": "env", "home": "home", "network/publish": "publish",
	"files/read": "read", "files/write": "write", "files/hide": "hide", "files/sockets": "socket", "files/devices": "device",
}

// flagFor returns the flag that writes a key, or the nearest object above it, or "".
func flagFor(doors frontend.Doors, key string) string {
	for ; len(key) > 1; key = path.Dir(key) {
		if flagOf[key] != "" {
			return "--" + flagOf[key]
		}
		for name, info := range doors.FlagInfo() {
			if info.Key == key {
				return "--" + name
			}
		}
	}
	return ""
}

// restate puts an error about a document that the flags made in the words of
// those flags, or of the profile's file.
func (f *sentenceFlags) restate(with []policy.Fragment, err error) error {
	e, ok := errors.AsType[*policy.Error](err)
	if !ok || e.File != "" {
		return err
	}
	if rest, ok := strings.CutPrefix(e.Pointer, "/with/0/profile"); ok && f.profile.file != nil {
		return f.profile.file.Locate(policy.Errorf(rest, "%s", e.Reason))
	}
	flags := slices.IndexFunc(with, func(w policy.Fragment) bool { return w.Notes == flagsNotes })
	for _, prefix := range []string{"/contain/budget/", "/contain/", "/blanks/", fmt.Sprintf("/with/%d/", flags), "/"} {
		key, ok := strings.CutPrefix(e.Pointer, prefix)
		flag := flagFor(f.doors, key)
		if !ok || flag == "" {
			continue
		}
		if p, err := f.profile.chosen(); err == nil && strings.HasPrefix(e.Reason, "is not a blank") {
			return fmt.Errorf("%s is not for the profile %s, which takes %s", flag, p.Name, strings.Join(flagsOf(f.doors, p), ", "))
		}
		if verb, _, _ := strings.Cut(e.Reason, " "); slices.Contains([]string{"is", "must", "has", "needs", "cannot"}, verb) {
			return fmt.Errorf("%s %s", flag, e.Reason)
		}
		return fmt.Errorf("%s: %s", flag, e.Reason)
	}
	return err
}

func flagsOf(doors frontend.Doors, p *policy.Profile) (flags []string) {
	for _, blank := range slices.Concat(p.Required, p.Optional) {
		flags = append(flags, flagFor(doors, blank))
	}
	return flags
}
