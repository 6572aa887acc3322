package kms

import (
	"errors"
	"fmt"

	"github.com/sharness-ai/sharness-go/packages/door"
	"github.com/sharness-ai/sharness-go/packages/door/rows"
	kmsrules "github.com/sharness-ai/sharness-go/packages/kms/rules"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

// kind is what the rows take a secret for.
type kind int

const (
	plain kind = iota + 1 // given out whole
	vault                 // only what is derived from it is given out
)

func kindFor(op policy.Op) kind {
	if op == policy.OpRead || op == policy.OpWrite {
		return vault
	}
	return plain
}

func compile(setup door.Setup) (*rows.Set, map[string]kind, error) {
	kinds := map[string]kind{}
	for _, row := range setup.Policy.Rows {
		name, err := row.SecretName()
		if err != nil {
			return nil, nil, err
		}
		if err := checkRow(row, kinds[name]); err != nil {
			return nil, nil, fmt.Errorf("cannot hold the row %s: %w", row, err)
		}
		kinds[name] = kindFor(row.Op)
	}
	gives := rows.Op{Effect: rows.Reads}
	set, err := rows.Compile(setup.Policy.Rows, map[policy.Op]rows.Op{
		policy.OpUnwrap: gives, policy.OpSealTo: gives, policy.OpRead: gives, policy.OpWrite: gives,
	}, setup.Ask)
	return set, kinds, err
}

func checkRow(row policy.Row, earlier kind) error {
	switch {
	case !kmsrules.MayCall(row.Subject):
		return errors.New("its subject must be a door or the launcher, and never the app or bash")
	case row.Op == policy.OpAny:
		return errors.New("it must name its op: unwrap, seal_to, read or write")
	case earlier != 0 && earlier != kindFor(row.Op):
		return errors.New("a vault key has only read and write rows, since it never leaves the kms")
	}
	return row.Where.Only(kmsrules.Vocabulary{}.Conditions(row.Op)...)
}
