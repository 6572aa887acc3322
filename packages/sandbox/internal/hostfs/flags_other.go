//go:build !unix

package hostfs

import "os"

const openFile, openFolder = os.O_RDONLY, os.O_RDONLY
