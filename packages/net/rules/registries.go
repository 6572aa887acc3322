package netrules

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/door/netsite"
	"github.com/sharness-ai/sharness-go/packages/door/vocabulary"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	registriesFile = "registries.json"
	// maxDownloads keeps compiling quick, since each such row is compared with all others.
	maxDownloads = 256
)

// registry is a group whose sites only download. Anyone can get a token for one, so
// an upload there is a way out for any data.
type registry struct {
	// Post has the paths that take a question by POST, as `npm audit` sends one.
	Post []string `json:"post"`
	// MaxPostBytes bounds the body of one question.
	MaxPostBytes int64 `json:"max_post_bytes"`
}

// registryOf returns nil unless text is "@name" or "@name=URL", for a registry's group.
func registryOf(release policy.Builtins, text string) (*registry, error) {
	group, _, _ := strings.Cut(strings.ToLower(text), "=")
	name, isGroup := strings.CutPrefix(group, "@")
	if !isGroup {
		return nil, nil
	}
	all, err := vocabulary.ReadBuiltin[map[string]*registry](release, data, registriesFile)
	return all[name], err
}

// mirrorIn reads "@name=URL". The site has the URL's path.
func mirrorIn(release policy.Builtins, text string) (netsite.Site, error) {
	group, url, _ := strings.Cut(text, "=")
	if r, err := registryOf(release, text); err != nil {
		return netsite.Site{}, err
	} else if r == nil {
		return netsite.Site{}, fmt.Errorf("%s is not the group of a registry, so it has no mirror", group)
	}
	site, err := netsite.Parse(url)
	if err == nil && site.Op == netsite.OpTCP {
		err = fmt.Errorf("write the mirror %s with https:// or http://", site)
	}
	return site, err
}

// siteRows is rows of the net door, in the order that they were written.
type siteRows struct {
	rows []policy.Row
	// downloads are those of rows whose methods come of a registry's group.
	downloads []download
	// has holds the text of each of downloads, with the size that was written for it.
	has map[string]bool
}

// download is a row of a registry's group, and the conditions that stay if the site is opened.
type download struct {
	policy.Row
	written policy.Requests
}

// add adds the rows for a site or a group, with the conditions that were written for it.
func (s *siteRows) add(release policy.Builtins, text string, written policy.Requests) error {
	sites, err := sitesIn(release, text)
	if err != nil {
		return err
	}
	r, err := registryOf(release, text)
	if err != nil {
		return err
	}
	for _, site := range sites {
		if r == nil || written.Methods != nil {
			s.rows = append(s.rows, rowOn(site, written))
			continue
		}
		base := site.Path // a mirror's files may lie outside it
		site.Path = ""
		s.addDownload(site, written, 0, netsite.DownloadMethods()...)
		for _, path := range r.Post {
			site.Path = base + path
			s.addDownload(site, written, r.MaxPostBytes, "POST")
		}
	}
	if len(s.downloads) > maxDownloads {
		return fmt.Errorf("the registries and their mirrors make more than %d rows", maxDownloads)
	}
	return nil
}

func rowOn(site netsite.Site, conditions policy.Requests) policy.Row {
	row := site.Row()
	row.Where = conditions.Where()
	return row
}

func (s *siteRows) addDownload(site netsite.Site, written policy.Requests, maxBytes int64, methods ...string) {
	conditions := written
	conditions.Methods = methods
	key := rowOn(site, conditions).String()
	if s.has[key] {
		return
	} else if s.has == nil {
		s.has = map[string]bool{}
	}
	if written.MaxBytes == nil || *written.MaxBytes > maxBytes {
		conditions.MaxBytes = &maxBytes
	}
	row := rowOn(site, conditions)
	s.rows, s.downloads, s.has[key] = append(s.rows, row), append(s.downloads, download{row, written}), true
}

// openRegistries allows every method on each registry that another row names whole,
// or binds a secret to. Then the door need not decrypt it for the group's sake.
func (s *siteRows) openRegistries() {
	if s.downloads == nil {
		return
	}
	var named []netsite.Site
	for _, row := range s.rows {
		if site, err := netsite.Of(row); err == nil && site.Path == "" && (row.Where == nil || row.Where.Secret != "") {
			named = append(named, site)
		}
	}
	for _, row := range s.downloads {
		if site, _ := netsite.Of(row.Row); slices.ContainsFunc(named, func(n netsite.Site) bool { return n.Host == site.Host && n.Covers(site) }) {
			s.open(row)
		}
	}
}

func (s *siteRows) open(d download) {
	i := slices.Index(s.rows, d.Row)
	if site, _ := netsite.Of(d.Row); i >= 0 && site.Path != "" {
		s.rows = slices.Delete(s.rows, i, i+1)
	} else if i >= 0 {
		s.rows[i] = rowOn(site, d.written)
	}
}

// openFor allows every method on the registries among hosts.
func (s *siteRows) openFor(hosts []string) {
	for _, row := range s.downloads {
		if site, _ := netsite.Of(row.Row); site.Port == 443 && slices.Contains(hosts, site.Host) {
			s.open(row)
		}
	}
}

// OfRegistry reports whether a row is such as a registry's group gives, and nothing
// more: either all downloads from a site, or a question that a client asks by POST.
func OfRegistry(row policy.Row) (downloads, question bool) {
	site, err := netsite.Of(row)
	if err != nil || row.Where == nil || row.Where.MaxBytes == nil || !reflect.DeepEqual(*row.Where, policy.Where{Methods: row.Where.Methods, MaxBytes: row.Where.MaxBytes}) {
		return false, false
	}
	all, _ := vocabulary.ReadBuiltin[map[string]registry](nil, data, registriesFile) // compiling reports a fault in this file
	for _, r := range all {
		question = question || *row.Where.MaxBytes == r.MaxPostBytes && slices.ContainsFunc(r.Post, func(path string) bool { return strings.HasSuffix(site.Path, path) })
	}
	downloads = site.Path == "" && *row.Where.MaxBytes == 0 && slices.Equal(row.Where.Methods, netsite.DownloadMethods())
	return downloads, question && slices.Equal(row.Where.Methods, []string{"POST"})
}
