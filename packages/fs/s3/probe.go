package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/sharness-ai/sharness-go/packages/door/rows"
	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// conditionProbe finds out, before the first write, whether the server honours conditions.
// One that does not would take every write, and lose some without a sign.
type conditionProbe struct {
	mu     sync.Mutex
	passed bool
}

// run makes an object under a reserved name, and then two writes that must be refused.
func (tr *conditionProbe) run(t *target, write func(key string, c condition) error) error {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.passed {
		return nil
	}
	key := string(t.prefix) + fsdoor.TempPrefix + rand.Text()
	if err := t.put(key, []byte("old"), draft{condition: ifAbsent()}); err != nil {
		return probeFailure(err)
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), cleanupTimeout)
		defer cancel()
		_, _ = t.client.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: t.name, Key: &key}) // no listing shows it
	}()
	for name, c := range map[string]condition{"If-None-Match": ifAbsent(), "If-Match": {ifMatch: new(`"` + strings.Repeat("0", 32) + `"`)}} {
		if err := write(key, c); err == nil {
			return fmt.Errorf("the server ignores %s, so one writer could undo another's work; the door writes nothing there", name)
		} else if !errors.Is(err, fsdoor.ErrChanged) {
			return probeFailure(err)
		}
	}
	tr.passed = true
	return nil
}

// probeFailure wraps nothing: the caller's own change has not begun, so it is not in doubt.
func probeFailure(err error) error {
	cause := strings.TrimSuffix(err.Error(), "; "+rows.ErrUnsure.Error())
	return fmt.Errorf("trying conditional writes on an object named %s*: %s", fsdoor.TempPrefix, cause)
}

func (t *target) tryPut(key string, c condition) error {
	return t.put(key, []byte("new"), draft{condition: c})
}

func (t *target) tryUpload(key string, c condition) error {
	return t.upload(key, nil, strings.NewReader("new"), 3, draft{condition: c})
}
