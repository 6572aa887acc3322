//go:build !linux

package doortest

import (
	"errors"

	"github.com/sharness-ai/sharness-go/packages/door/startup"
)

func inherit(startup.Files) (startup.Files, error) { return startup.Files{}, errors.ErrUnsupported }
