package sandbox

// ServedMount describes a FUSE connection. Its INIT has been answered.
type ServedMount struct {
	// Path is a real path.
	Path string
	Dir  bool
	// Known has the paths beneath it that the kernel has been told of. The first is node 2.
	Known []string
}

// Served returns the plan's FUSE mounts.
func (p *Plan) Served() (all []ServedMount) {
	for _, m := range p.spec.Mounts {
		if !m.Served {
			continue
		}
		served := ServedMount{Path: m.Path, Dir: m.Dir}
		for _, known := range p.spec.KnownIn(m) {
			served.Known = append(served.Known, known.Path)
		}
		all = append(all, served)
	}
	return all
}
