// Package review keeps what a run under a review row wrote, and applies it.
//
// A review is a folder in a [Store], which no sandbox can see:
//
//	NAME/review.json  the record, with its version
//	NAME/bases.json   what each touched path held when the run saw it
//	NAME/opened       the true modes of entries that were opened up to be read
//	NAME/N/upper      the changes to the Nth folder, as overlayfs wrote them
//
// The app decides what is in an upper folder, and nothing else. So nothing there
// is trusted: no link is followed, and every path is judged as it is found.
//
// Changes are never stored. They are worked out from the upper folder, the real
// one and the bases, which is why an apply that was killed can simply be repeated.
// What cannot be noted on a full disk only makes for more conflicts.
//
// It needs Linux.
package review
