package kmshost

import (
	"fmt"
	"strings"

	kmsclient "github.com/sharness-ai/sharness-go/packages/kms/client"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

const (
	lockedOnly = "this kernel has no memfd_secret, so the kms keeps secrets in locked memory, which root can read"
	dumpable   = "without namespaces the kms stays dumpable, for its supervisor: the app cannot trace it, but your other processes could"
)

// Hold says how this host holds the kms's memory, and what is weak in that.
func (d *door) Hold(_ policy.Row, usual policy.Hold) policy.Hold {
	if d.Door.IsRemote() {
		return usual
	}
	return d.hold
}

func (d *door) holdAll() policy.Hold {
	memory, frozen := kmsclient.MemorySecret, "never frozen"
	var weak []string
	if !hasSecretMemory() {
		memory, weak = kmsclient.MemoryLocked+" memory", append(weak, lockedOnly)
	}
	if d.session.Bare {
		weak = append(weak, dumpable)
	} else if d.session.CanFreeze() {
		frozen = "frozen between calls"
	}
	return policy.Hold{HeldBy: fmt.Sprintf("%s (%s, %s)", d.Door.Name, memory, frozen), Barrier: policy.Boundary, Note: strings.Join(weak, "; ")}
}

func (*door) Uncovered(policy.Row) string {
	return "a copy of the secret in a file that the app can read, or in the memory of a door that has used it"
}
