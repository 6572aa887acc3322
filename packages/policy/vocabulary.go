package policy

import (
	"io/fs"
	"slices"
)

// Vocabulary is one door's part of the policy language, as far as reading a document goes.
// It is pure, and shared code knows a door by it alone. The kit's package vocabulary adds
// how a door's keys are compiled, and the package narrow how a layer narrows its rows.
type Vocabulary interface {
	Definition() *Definition
	// Conditions lists those that a row with this op may have. A document with any other is refused.
	// The door and its hook may refuse more.
	Conditions(Op) []string
}

// Definition is what a vocabulary says of itself. Only Name and Data are required.
type Definition struct {
	// Name is "x" for the door whose targets are "sharness.x.*".
	Name string
	Keys []Key
	// Data has the generated targets.json, and any other built-in files.
	Data fs.FS

	// CarriesSites marks the one door that reaches the network, for the app and for other doors.
	CarriesSites bool
	// HoldsSecrets marks the one door from which the others get secrets.
	HoldsSecrets bool
	// RunsCommands marks the one door that runs the agent's own code, in a manifest's Commands.
	RunsCommands bool
	// OnlyRestricts says that the rows grant nothing: the door's paths do.
	OnlyRestricts bool
	// PrivateRoot says that the door's root is a file which masks keep from the app, and not from the door.
	PrivateRoot bool
	// PrivateSites says that the app's sandbox gets no listener on the ports of this door's sites.
	PrivateSites bool
	// OwnConditions are those that no other door holds.
	OwnConditions []string

	// CheckDoor checks a door of this vocabulary, at level 2 or 1.
	CheckDoor func(c *Checker, at string, d *Door)
	// CheckConditions checks the values of OwnConditions, wherever they stand.
	CheckConditions func(c *Checker, at string, w *Where)
	// CheckProfile checks how a profile combines the door's keys and blanks.
	CheckProfile func(c *Checker, at string, p *Profile)
	// CheckSite checks an entry of a list of sites, if the door carries them.
	CheckSite func(text string) error
	// CheckNew refuses what a saved chain may keep. Of such a chain the person is told SavedWarning.
	CheckNew     func(c *Checker, at string, g Grants)
	SavedWarning string
	// OwnsValue reports whether a variable with this value only points the app at the door.
	OwnsValue func(value string) bool
}

// Vocabularies are the doors that a program knows. They act in this order.
type Vocabularies []Vocabulary

// Named returns a vocabulary, or nil if there is none of that name.
func (all Vocabularies) Named(name string) Vocabulary {
	if i := slices.IndexFunc(all, func(v Vocabulary) bool { return v.Definition().Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// Definition returns that of a vocabulary, which is empty for an unknown one.
func (all Vocabularies) Definition(name string) *Definition {
	if v := all.Named(name); v != nil {
		return v.Definition()
	}
	return new(Definition)
}

// SitesDoor names the vocabulary that carries sites, if there is one.
func (all Vocabularies) SitesDoor() string {
	return all.first(func(d *Definition) bool { return d.CarriesSites })
}

// SecretsDoor names the vocabulary that holds secrets, if there is one.
func (all Vocabularies) SecretsDoor() string {
	return all.first(func(d *Definition) bool { return d.HoldsSecrets })
}

// CommandsDoor names the vocabulary that runs commands, if there is one.
func (all Vocabularies) CommandsDoor() string {
	return all.first(func(d *Definition) bool { return d.RunsCommands })
}

// FilesDoor names the vocabulary whose rows restrict the paths that it is granted, if there is one.
func (all Vocabularies) FilesDoor() string {
	return all.first(func(d *Definition) bool { return d.OnlyRestricts })
}

// CommandRole returns the role of one profile's commands.
func (all Vocabularies) CommandRole(profile string) string { return all.CommandsDoor() + "/" + profile }

// RunsAgentCode is true of the app, of the door that runs commands, and of those commands.
func (all Vocabularies) RunsAgentCode(role string) bool {
	return role == "" || role == RoleApp || all.Definition(VocabularyOf(role)).RunsCommands
}

func (all Vocabularies) first(has func(*Definition) bool) string {
	for _, v := range all {
		if has(v.Definition()) {
			return v.Definition().Name
		}
	}
	return ""
}

// Having returns the vocabularies that are also a T.
func Having[T any](all Vocabularies) (some []T) {
	for _, v := range all {
		if t, ok := v.(T); ok {
			some = append(some, t)
		}
	}
	return some
}

// Completer is a vocabulary whose keys do not compile in pieces. Reports compile
// each piece alone, to find the rows that it causes.
type Completer interface {
	// Complete adds what a piece lacks. The rows of the op lent are then not the piece's own.
	Complete(*Grants) (lent Op)
}
