package edit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Read returns the text of a regular file that is no larger than a policy may be.
func Read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, policy.MaxBytes+1))
	if len(text) > policy.MaxBytes {
		return nil, fmt.Errorf("%s is larger than a policy's 1 MiB", path)
	}
	return text, err
}

// Replace puts text in place of a file's old text, all at once, and keeps the
// file's mode. It refuses if the file is read-only, or has something else by now.
func Replace(path string, old, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0) // rename(2) would ignore the file's mode
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	next, err := os.CreateTemp(filepath.Dir(path), ".sharness-edit-")
	if err != nil {
		return err
	}
	defer os.Remove(next.Name())
	_, err = next.Write(text)
	keepOwner(next, info)
	if err := errors.Join(err, next.Chmod(info.Mode().Perm()), next.Sync(), next.Close()); err != nil {
		return err
	}
	if now, err := Read(path); err != nil {
		return err
	} else if !bytes.Equal(now, old) {
		return fmt.Errorf("%s was changed by something else meanwhile", path)
	}
	return os.Rename(next.Name(), path)
}

// NewDraft copies text to a private folder, under the name of its file.
func NewDraft(file string, text []byte) (path string, _ error) {
	dir, err := os.MkdirTemp("", "sharness-edit-")
	if err != nil {
		return "", err
	}
	path = filepath.Join(dir, filepath.Base(file))
	return path, os.WriteFile(path, text, 0o600)
}

// RunEditor opens a file in an editor, which is a shell's command as in "code --wait".
func RunEditor(editor, path string) error {
	words := []string{"/bin/sh", "-c", editor + ` "$@"`, "sh"}
	if runtime.GOOS == "windows" {
		words = strings.Fields(editor)
	}
	cmd := exec.Command(words[0], append(words[1:], path)...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the editor %q failed: %v", editor, err) //nolint:errorlint // its status is not ours
	}
	return nil
}
