package multicall

import "io/fs"

func isHardLinked(fs.FileInfo) bool { return false }
