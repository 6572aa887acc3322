// Package page keeps bytes outside the Go heap, where they are never swapped out
// or dumped: in a memfd_secret page or, where the kernel has none, a locked one.
package page

// Page holds one value. It is not safe for concurrent use.
type Page struct {
	mapping []byte
	size    int
	secret  bool
}

// Bytes returns the value itself, not a copy. It is valid until [Page.Free].
func (p *Page) Bytes() []byte { return p.mapping[:p.size:p.size] }

// IsSecret reports whether the page is a memfd_secret one.
func (p *Page) IsSecret() bool { return p.secret }

// Free wipes the page and gives it back. A nil page needs neither.
func (p *Page) Free() {
	if p != nil && p.mapping != nil {
		clear(p.mapping)
		unmap(p.mapping)
		*p = Page{}
	}
}
