package narrow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// Narrower is a vocabulary whose rows a layer can narrow. A door without one passes
// only a layer that has the very same door.
type Narrower interface {
	// Narrow changes the door's rows by the layer's for that vocabulary. It returns false
	// if the door has nothing left to do. The door's needs have been narrowed, unless it
	// has a private root: then Narrow calls [Narrowing.Needs].
	Narrow(n *Narrowing, d *policy.Door, limit []policy.Row) (useful bool)
}

// Finisher is a vocabulary with work to do once every door has been narrowed.
type Finisher interface{ Finish(*Narrowing) }

// Carrier is the vocabulary that carries sites.
type Carrier interface {
	// CheckLayer refuses rows that would be taken to say less than they do.
	CheckLayer(rows []policy.Row) error
	// HasSites reports whether any of a door's rows lets a subject reach something.
	HasSites(rows []policy.Row, subject string) bool
	// Meet returns the parts of a site that the rows of some subjects grant.
	Meet(rows []policy.Row, subjects []string, site policy.Row) []policy.Row
}

func narrows(doors policy.Vocabularies, vocabulary string) bool {
	_, ok := doors.Named(vocabulary).(Narrower)
	return ok
}

// check refuses a layer that would be taken to say less than it does.
func check(doors policy.Vocabularies, l *policy.Layer) error {
	for _, vocabulary := range slices.Sorted(maps.Keys(l.Rows)) {
		if !narrows(doors, vocabulary) {
			return fmt.Errorf("has rows for %q, which is no door that layers know", vocabulary)
		}
	}
	for _, carrier := range policy.Having[Carrier](doors) {
		if err := carrier.CheckLayer(l.RowsFor(doors.SitesDoor())); err != nil {
			return err
		}
	}
	nouns := []policy.Noun{policy.NounConnect, policy.NounPublish, policy.NounRoutes, policy.NounEnv, policy.NounEdges}
	for _, noun := range l.Bounds {
		if !slices.Contains(nouns, noun) && !slices.Contains(pathOps, policy.Op(noun)) && !narrows(doors, string(noun)) {
			return fmt.Errorf("bounds %q, which is no noun", noun)
		}
	}
	return nil
}

func (n *Narrowing) doors() {
	n.Manifest.Doors = n.Manifest.Doors[:0:0]
	for _, d := range n.Before.Doors {
		d.Rows = slices.Clone(d.Rows)
		if n.door(&d) {
			n.Manifest.Doors = append(n.Manifest.Doors, d)
		}
	}
}

func (n *Narrowing) door(d *policy.Door) (kept bool) {
	vocabulary := d.Vocabulary()
	rules, known := n.Doors.Named(vocabulary).(Narrower)
	traits, named := n.Doors.Definition(vocabulary), policy.DoorIn(n.Layer.Doors, vocabulary)
	same := named != nil && named.Name == d.Name && named.Exec == d.Exec && named.Mode == d.Mode && slices.Equal(named.Args, d.Args) && named.Remote == d.Remote
	switch what := "the door " + d.Name; {
	case !known:
		if !same || fmt.Sprint(named.Rows, named.Root, named.Needs) != fmt.Sprint(d.Rows, d.Root, d.Needs) {
			n.Refuse(d.Role(), what, "its rows have no meaning that layers know, so the layer must have the same door")
		}
		return true
	case !same && d.IsRemote():
		n.Refuse(d.Role(), what+" at "+d.URL, "the layer must name that door too, with the same url, spiffe_id, trust and identity")
		return true
	case !same && named != nil && named.IsRemote() && d.Mode == policy.Live:
		n.TakeText(d.Role(), what+" on this machine")
		return false
	case !same && !n.isBuiltin(*d):
		n.Refuse(d.Role(), what, "it runs "+d.Exec+", which the layer must name too")
		return true
	case named == nil && n.Layer.Whole && !traits.CarriesSites, // without sites, that door reaches nothing
		named != nil && named.Name != d.Name && d.Mode == policy.Live && (named.Mode == policy.Twin || !traits.CarriesSites):
		n.TakeText(d.Role(), what)
		return false
	}
	if (traits.PrivateRoot || n.Needs(d)) && rules.Narrow(n, d, n.Layer.RowsFor(vocabulary)) {
		return true
	}
	n.TakeText(d.Role(), "the door "+d.Name)
	return false
}

// isBuiltin reports whether a door runs the installed node of its name, which holds its rows.
func (n *Narrowing) isBuiltin(d policy.Door) bool {
	return len(d.Args) == 0 && d.Exec == "sharness-ai-"+strings.ReplaceAll(d.Role(), "/", "-") ||
		slices.ContainsFunc(n.Manifest.Catalogue, func(t policy.Target) bool { return t.Is(d) })
}

// edges drops those of doors that are gone, and those that the layer lacks.
func (n *Narrowing) edges() {
	key := func(e policy.Edge) [2]string {
		return [2]string{policy.VocabularyOf(e.From), policy.VocabularyOf(e.To)}
	}
	carrier := n.Doors.SitesDoor()
	allowed := map[[2]string]bool{}
	for _, e := range n.Layer.Edges {
		allowed[key(e)] = true
	}
	n.Manifest.Edges = slices.DeleteFunc(slices.Clone(n.Manifest.Edges), func(e policy.Edge) bool {
		if !n.HasRole(e.From) || !n.HasRole(e.To) {
			return true
		} else if !n.Layer.Bound(policy.NounEdges) || allowed[key(e)] || key(e)[1] == carrier && !n.HasSites(e.From) {
			return false
		}
		n.TakeText(e.From, "the edge from "+e.From+" to "+e.To)
		return true
	})
	for i, p := range n.Manifest.Commands {
		if !slices.ContainsFunc(n.Manifest.Edges, func(e policy.Edge) bool { return e.From == p.SitesOf && key(e)[1] == carrier }) {
			n.Manifest.Commands[i].SitesOf = ""
		}
	}
}

// HasSites reports whether what is left of the manifest lets a subject reach anything.
func (n *Narrowing) HasSites(subject string) bool {
	d := policy.DoorIn(n.Manifest.Doors, n.Doors.SitesDoor())
	return d != nil && slices.ContainsFunc(policy.Having[Carrier](n.Doors), func(c Carrier) bool { return c.HasSites(d.Rows, subject) })
}

// BoundsSites reports whether the layer says which sites may be reached.
func (n *Narrowing) BoundsSites() bool { return n.Layer.Bound(policy.Noun(n.Doors.SitesDoor())) }

// AllowedOf returns the parts of a site that the layer grants to any of the subjects.
func (n *Narrowing) AllowedOf(site policy.Row, subjects ...string) (parts []policy.Row) {
	for _, carrier := range policy.Having[Carrier](n.Doors) {
		parts = carrier.Meet(n.Layer.RowsFor(n.Doors.SitesDoor()), subjects, site)
	}
	return parts
}

// MayUse reports whether the layer lets a door have the secret that a row names, if any.
func (n *Narrowing) MayUse(row policy.Row) bool {
	secret, holder := row.Conditions().Secret, n.Doors.SecretsDoor()
	if secret == "" || !n.Layer.Bound(policy.Noun(holder)) {
		return true
	}
	if n.secrets == nil {
		n.secrets = map[string]bool{}
		for _, row := range policy.WithOp(n.Layer.RowsFor(holder), policy.OpAny, policy.OpUnwrap) {
			n.secrets[row.Resource] = true
		}
	}
	return n.secrets["/"+secret]
}

// Subjects returns those whose rows in the layer bear on a subject's.
func (n *Narrowing) Subjects(subject string) []string {
	if n.Layer.Whole || subject == policy.RoleApp {
		return []string{subject}
	}
	return []string{subject, policy.RoleApp}
}
