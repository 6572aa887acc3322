package launcher

import "github.com/sharness-ai/sharness-go/packages/sandbox/hostpath"

func (b *binding) see(p hostpath.Path) (s sight) {
	if b.app == nil {
		return s
	}
	s.read, s.write, s.exec = b.app.Permits(p.Real, p.Mode.IsDir())
	s.replaced = b.app.Replaces(p.Real)
	for _, link := range p.Links {
		if !b.app.Follows(link.At) {
			s.missingLink = link.At
			break
		}
	}
	return s
}
