//go:build !linux

package sandbox

import (
	"runtime"

	"github.com/sharness-ai/sharness-go/packages/policy"
)

// This system has no back end. The functions below are documented in the files for Linux.

func Bind(policy.Confinement, Host) (*Plan, error)         { return nil, ErrUnsupported }
func (*Plan) Build(Command) (*Sandbox, error)              { return nil, ErrUnsupported }
func (*View) Open([]Overlay) error                         { return ErrUnsupported }
func StartInit(policy.Confinement, Command) (*Init, error) { return nil, ErrUnsupported }
func TryNamespaces() error                                 { return ErrUnsupported }
func TryMount() error                                      { return ErrUnsupported }

func Enter()                                                             {}
func (*View) Close()                                                     {}
func CanFreeze() bool                                                    { return false }
func LandlockABI() int                                                   { return 0 }
func Kernel() string                                                     { return runtime.GOOS + " " + runtime.GOARCH }
func WatchMountPoints([]MountPoint, func(MountPoint) bool) (stop func()) { return func() {} }

func (Host) backend() Backend              { return nil }
func identify(string) (fileIdentity, bool) { return fileIdentity{}, false }

// SpareUID returns 0 on this system.
func SpareUID(_, _ string) int { return 0 }
