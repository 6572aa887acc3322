package learn

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	known "github.com/sharness-ai/sharness-go/cmd/sharness-ai/internal/places"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// maxSearched is how many entries of a folder are searched for credentials.
const maxSearched = 200_000

// roots are absolute paths, each by its name and by its real one.
type roots []string

func (all roots) cover(path string) bool {
	return slices.ContainsFunc(all, func(root string) bool { return policy.Within(path, root) })
}

// beneath returns one of them that lies in a folder, or "".
func (all roots) beneath(folder string) string {
	if i := slices.IndexFunc(all, func(root string) bool { return policy.Within(root, folder) }); i >= 0 {
		return all[i]
	}
	return ""
}

// places is what this host and this policy make of paths.
type places struct {
	secret, broad, trusted, routine, system roots
	secretNames                             []string
	home, state, searchPath                 roots
	// rows has the policy's paths, by their op.
	rows map[policy.Op]roots
}

func (r Run) both(names ...string) (all roots) {
	for _, name := range names {
		p, _ := r.Launch.Host.Paths.Resolve(name) // where it is, or would be
		all = append(all, r.Launch.Host.Paths.Expand(name), p.Real)
	}
	return slices.Compact(all)
}

func (r Run) places() places {
	host := r.Launch.Host
	absolute := func(names ...string) []string {
		return slices.DeleteFunc(names, func(name string) bool { return !filepath.IsAbs(name) })
	}
	listed := func(kind known.Kind) roots { return r.both(kind.Paths(host.Getenv)...) }
	named := func(kind known.Kind) roots { return r.both(kind.Values(host.Getenv)...) }
	p := places{
		secret: append(listed(known.Secret), named(known.SecretVariable)...), trusted: append(listed(known.Trusted), named(known.TrustedVariable)...),
		broad: listed(known.Broad), routine: listed(known.Routine), system: listed(known.System), secretNames: known.SecretName.Words(),
		home: r.both("~"), state: r.both(string(host.State)), searchPath: r.both(absolute(filepath.SplitList(host.Getenv("PATH"))...)...),
		rows: map[policy.Op]roots{},
	}
	for _, row := range r.Launch.Chain.Rows() {
		switch {
		case row.Door != "":
		case row.Op == policy.OpHide:
			matches, _ := host.Paths.Glob(row.Resource) // the launch has done the same
			p.rows[row.Op] = append(p.rows[row.Op], r.both(matches...)...)
		default:
			p.rows[row.Op] = append(p.rows[row.Op], r.both(row.Resource)...)
		}
	}
	return p
}

func (p places) isSecret(path string) bool {
	return p.secret.cover(path) || slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool { return slices.Contains(p.secretNames, name) })
}

func (p places) isBroad(path string) bool {
	return p.home.beneath(path) != "" || slices.Contains(p.broad, path) || filepath.Dir(path) == "/home"
}

// search returns why a folder may hold credentials, or "". One of more than most entries may.
func (p places) search(folder string, most int) (why string) {
	searched := -1                                                                 // the walk starts with the folder itself
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error { // what cannot be listed cannot be read inside either
		searched++
		if searched > most {
			why = "it has too many files to search for credentials"
		} else if slices.Contains(p.secretNames, filepath.Base(path)) {
			why = "it contains " + p.short(path) + ", which holds credentials"
		} else {
			return nil
		}
		return fs.SkipAll
	})
	return why
}

// short writes a path as a document that can be shared does.
func (p places) short(path string) string {
	for _, home := range p.home {
		if home != "/" && policy.Within(path, home) {
			return "~" + path[len(home):]
		}
	}
	return path
}
