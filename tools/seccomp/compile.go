package main

import (
	"fmt"

	seccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"
)

type filter struct {
	name      string
	otherwise seccomp.ScmpAction
	rules     []rule
}

// rule applies an action to some calls when all of its conditions hold.
type rule struct {
	action seccomp.ScmpAction
	calls  []string
	when   []seccomp.ScmpCondition
}

func fail(errno unix.Errno) seccomp.ScmpAction {
	return seccomp.ActErrno.SetReturnCode(int16(errno))
}

func on(call string, action seccomp.ScmpAction, when ...seccomp.ScmpCondition) rule {
	return rule{action: action, calls: []string{call}, when: when}
}

func masked(argument uint, mask, value uint64) seccomp.ScmpCondition {
	return seccomp.ScmpCondition{Argument: argument, Op: seccomp.CompareMaskedEqual, Operand1: mask, Operand2: value}
}

// is compares only the low 32 bits, as the kernel does for an int argument.
func is(argument uint, value uint64) seccomp.ScmpCondition {
	return masked(argument, 0xffffffff, value)
}

func has(argument uint, bits uint64) seccomp.ScmpCondition { return masked(argument, bits, bits) }

func (f filter) compile(arch seccomp.ScmpArch) ([]byte, error) {
	ctx, err := f.context(arch)
	if err != nil {
		return nil, err
	}
	defer ctx.Release()
	for _, r := range f.rules {
		for _, name := range r.calls {
			call, err := seccomp.GetSyscallFromName(name)
			if err == nil {
				err = ctx.AddRuleConditional(call, r.action, r.when)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return ctx.ExportBPFMem()
}

// context returns an empty filter for arch alone. A call made through another
// ABI (i386, x32, arm) has other numbers, so it ends the process.
func (f filter) context(arch seccomp.ScmpArch) (*seccomp.ScmpFilter, error) {
	ctx, err := seccomp.NewFilter(f.otherwise)
	if err != nil {
		return nil, err
	}
	if err := ctx.RemoveArch(seccomp.ArchNative); err != nil {
		return nil, err
	}
	if err := ctx.AddArch(arch); err != nil {
		return nil, err
	}
	if err := ctx.SetBadArchAction(seccomp.ActKillProcess); err != nil {
		return nil, err
	}
	const binaryTree = 2
	return ctx, ctx.SetOptimize(binaryTree)
}
