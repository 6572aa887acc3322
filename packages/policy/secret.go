package policy

import (
	"errors"
	"strings"
)

// Operations on a secret, whose resource is "/" and a secret's name. On a
// vault key [OpRead] yields the read key, and [OpWrite] both keys.
const (
	OpUnwrap Op = "unwrap"  // get the value
	OpSealTo Op = "seal_to" // get the value sealed to another session
)

// CheckSecretName refuses what cannot be the name of a secret. The error does
// not quote the text, which may be the secret itself, put there by mistake.
func CheckSecretName(name string) error {
	if !ConsistsOf(name, "_") || len(name) > 128 || name[0] >= '0' && name[0] <= '9' {
		return errors.New("a secret is named as a variable is, and never by its value")
	}
	return nil
}

// SecretRow returns the row that lets a role do op on a secret.
func SecretRow(role string, op Op, name string) Row {
	return Row{Subject: role, Resource: "/" + name, Op: op}
}

// SecretRows returns the rows that let a door get each secret that its own rows name.
func (d Door) SecretRows() (rows []Row) {
	for _, row := range d.Rows {
		if secret := row.Conditions().Secret; secret != "" {
			rows = append(rows, SecretRow(d.Role(), OpUnwrap, secret))
		}
	}
	return rows
}

// SecretName is the inverse of [SecretRow].
func (r Row) SecretName() (string, error) {
	name, rooted := strings.CutPrefix(r.Resource, "/")
	if !rooted {
		return "", errors.New(`the resource of a row of the kms is "/" and a secret's name`)
	}
	return name, CheckSecretName(name)
}
