// Package policy holds SHarness's documents: their types, their canonical form
// and their hash.
//
// A document is read with [ReadFile] or [Parse], or made from a struct with
// [New]. Either way it has been validated, and it remembers the text as it was
// written: the hash covers that text in canonical form, with no defaults filled
// in. [Document.Body] gives the typed value:
//
//	level 5  *Intent      one sentence
//	level 4  *Role        a profile and its blanks
//	level 3  *Nouns       files, sites, limits (also v0, which has no level key)
//	level 2  *Manifest    the app's rows, doors and edges
//	level 1  *Mechanisms  what the kernel is told, per process
//
// The keys that belong to a door are checked and compiled by its [Vocabulary], and
// held as [Keys]. A document remembers the vocabularies that it was read with.
//
// The canonical form is RFC 8785 restricted to integers. It and the hash are
// fixed: other implementations compute the same bytes.
//
// Nothing here compiles one level to another, or looks at the host.
package policy
