package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Keep is how many days the folder of a session that has ended is kept.
type Keep int

const (
	// Forever turns pruning off.
	Forever Keep = 0

	defaultKeep Keep = 90
	longestKeep Keep = 36500
)

// ParseKeep is the inverse of [Keep.String].
func ParseKeep(text string) (Keep, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, Forever.String()) {
		return Forever, nil
	}
	days, err := strconv.Atoi(text)
	if err != nil || days < 1 || Keep(days) > longestKeep {
		return Forever, fmt.Errorf("%.40q is neither forever nor a number of days from 1 to %d", text, longestKeep)
	}
	return Keep(days), nil
}

// String returns the number, or "forever".
func (k Keep) String() string {
	if k == Forever {
		return "forever"
	}
	return strconv.Itoa(int(k))
}

func (d Dir) keepFile() string { return filepath.Join(string(d), "v1", "keep") }

// Keep returns the person's setting, or the default. With an error it returns [Forever].
func (d Dir) Keep() (Keep, error) {
	text, err := os.ReadFile(d.keepFile())
	if errors.Is(err, fs.ErrNotExist) {
		return defaultKeep, nil
	} else if err != nil {
		return Forever, err
	}
	keep, err := ParseKeep(string(text))
	if err != nil {
		return Forever, fmt.Errorf("%s: %w", d.keepFile(), err)
	}
	return keep, nil
}

// SetKeep records what [Dir.Keep] returns.
func (d Dir) SetKeep(keep Keep) error { return d.write(d.keepFile(), keep.String()+"\n") }
