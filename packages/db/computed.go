package dbdoor

import "slices"

// withSources returns these columns, and those that they are computed from, at any remove.
func (t *Table) withSources(names ...string) []string {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		if c := t.column(names[i]); c != nil {
			for _, from := range c.From {
				if !slices.Contains(names, from) {
					names = append(names, from)
				}
			}
		}
	}
	return names
}

// shows reports whether a column is one of these, or is computed from one.
func (t *Table) shows(name string, among []string) bool {
	return slices.ContainsFunc(t.withSources(name), func(from string) bool { return slices.Contains(among, from) })
}
