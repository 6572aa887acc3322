package policy

import (
	"errors"
	"strings"
)

// RoleKMS is the role of the node that holds a session's secrets.
const RoleKMS = "kms"

// Operations of the kms's rows, whose resource is "/" and a secret's name. On a
// vault key [OpRead] yields the read key, and [OpWrite] both keys.
const (
	OpUnwrap Op = "unwrap"  // get the value
	OpSealTo Op = "seal_to" // get the value sealed to another kms
)

// MayCallKMS is false of the roles that run the agent's own code: the app and bash.
func MayCallKMS(role string) bool {
	return role != "" && role != RoleApp && !Within(role, "bash")
}

// CheckSecretName refuses what cannot be the name of a secret. The error does
// not quote the text, which may be the secret itself, put there by mistake.
func CheckSecretName(name string) error {
	if !consistsOf(name, "_") || len(name) > 128 || name[0] >= '0' && name[0] <= '9' {
		return errors.New("a secret is named as a variable is, and never by its value")
	}
	return nil
}

// SecretRow returns the kms's row that lets a role do op on a secret.
func SecretRow(role string, op Op, name string) Row {
	return Row{Subject: role, Resource: "/" + name, Op: op}
}

// SecretName is the inverse of [SecretRow].
func (r Row) SecretName() (string, error) {
	name, rooted := strings.CutPrefix(r.Resource, "/")
	if !rooted {
		return "", errors.New(`the resource of a row of the kms is "/" and a secret's name`)
	}
	return name, CheckSecretName(name)
}

// kms holds that node to having no files, and its rows to naming secrets.
func (c *checker) kms(at string, d *Door) {
	if d.Vocabulary() != RoleKMS {
		return
	}
	c.require(d.Role() == RoleKMS, at+"/name", "the kms has no targets")
	c.require(d.Root == "" && len(d.Needs) == 0, at, "the kms has no files, so it takes no root and no needs")
	for i, row := range d.Rows {
		_, err := row.SecretName()
		c.add(index(at+"/rows", i)+"/resource", err)
		c.require(MayCallKMS(row.Subject), index(at+"/rows", i)+"/subject", "must be a door or the launcher: the kms never answers the app or bash")
	}
}
