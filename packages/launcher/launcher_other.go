//go:build !linux

package launcher

import (
	"fmt"
	"runtime"

	"github.com/sharness-ai/sharness-go/packages/chain"
	"github.com/sharness-ai/sharness-go/packages/policy"
)

var errNeedsLinux = fmt.Errorf("containing a command needs Linux, and this is %s", runtime.GOOS)

type binding struct{ chain chain.Chain }

// Run fails on this system.
func Run(Launch) (Result, error) {
	return Result{}, &Error{Exit: ExitRefused, Err: errNeedsLinux, Hint: "run it in a Linux virtual machine or in WSL 2; the policy verbs and twins work here"}
}

// Inspect reports that nothing is held on this system.
func Inspect(c chain.Chain, _ Host) (*Report, error) {
	return &Report{Warnings: []string{errNeedsLinux.Error()}, binding: binding{c}}, nil
}

func (binding) hold(chain.Row) policy.Hold {
	return policy.Hold{HeldBy: "nothing", Barrier: policy.Expectation, Note: errNeedsLinux.Error()}
}

// Reach reports that nothing is reached, since nothing is launched.
func (*Report) Reach(string) Reach { return Reach{} }

func (Host) trust(string, []byte) {}
