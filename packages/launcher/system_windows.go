package launcher

import (
	"context"
	"io/fs"
	"os"

	"github.com/sharness-ai/sharness-go/packages/sandbox"
)

var forwarded []os.Signal

func isHardLinked(fs.FileInfo) bool { return false }

func awaitUse(context.Context, ...sandbox.Listener) error { return errNeedsLinux }
