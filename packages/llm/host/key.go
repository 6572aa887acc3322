package llmhost

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sharness-ai/sharness-go/packages/door/hook"
)

// minKey is the length of 128 bits in Base32.
const minKey = 26

// placeholderKey returns the key from which the door makes the text that a provider gets in place of a secret.
// The first call makes it.
func placeholderKey(state string) ([]byte, error) {
	file := filepath.Join(state, "v1", "llm", "key")
	key, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		if err = hook.CreateOnce(file, rand.Text()); err == nil {
			key, err = os.ReadFile(file)
		}
	}
	if err == nil && len(key) < minKey {
		err = fmt.Errorf("%q is damaged; remove it, and a new one is made", file)
	}
	if err != nil {
		return nil, fmt.Errorf("the key of the llm door's stand-ins: %w", err)
	}
	return key, nil
}
