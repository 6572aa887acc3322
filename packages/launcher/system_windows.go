package launcher

import (
	"context"
	"os"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

var forwarded []os.Signal

func awaitUse(context.Context, ...sandbox.Listener) error { return sandbox.ErrUnsupported }
