// Package tree is the one walk, diff and restore under checkpoints, held changes
// and reviews.
//
// [Walker] reads a folder into a [Node], [Diff] turns two of them into a list of
// [Change], and [Restorer] makes such a list real. An app may have written any
// of these folders, and may be writing them now, so no link is ever followed:
// every path is real and absolute, and is opened with RESOLVE_NO_SYMLINKS.
//
// It needs Linux.
package tree
