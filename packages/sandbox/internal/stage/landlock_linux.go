package stage

import (
	"errors"
	"fmt"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/beneath"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/spec"
)

// fileAccess is what a rule may grant on something that is not a folder.
const fileAccess = ll.AccessFSExecute | ll.AccessFSReadFile | ll.AccessFSWriteFile |
	ll.AccessFSTruncate | ll.AccessFSIoctlDev | ll.AccessFSResolveUnix

// handled returns every file right that an ABI can withhold.
func handled(abi int) uint64 {
	access := uint64(ll.AccessFSRefer - 1)
	for since, right := range map[int]uint64{
		spec.ABIRefer: ll.AccessFSRefer, spec.ABITruncate: ll.AccessFSTruncate,
		spec.ABIDevices: ll.AccessFSIoctlDev, spec.ABISockets: ll.AccessFSResolveUnix,
	} {
		if abi >= since {
			access |= right
		}
	}
	return access
}

func access(rights spec.Rights) (access uint64) {
	if rights.Has(spec.Read) {
		access |= ll.AccessFSReadFile | ll.AccessFSReadDir
	}
	if rights.Has(spec.List) {
		access |= ll.AccessFSReadDir
	}
	if rights.Has(spec.Exec) {
		access |= ll.AccessFSExecute | ll.AccessFSReadFile // execve opens the file for reading
	}
	if rights.Has(spec.Write) {
		access |= ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSRefer |
			ll.AccessFSRemoveDir | ll.AccessFSRemoveFile |
			ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	}
	if rights.Has(spec.Device) {
		access |= ll.AccessFSIoctlDev
	}
	if rights.Has(spec.Connect) {
		access |= ll.AccessFSResolveUnix
	}
	return access
}

type ruleset struct {
	fd      int
	handled uint64
}

// newRuleset returns the Landlock ruleset of a sandbox whose root is in place.
func newRuleset(s *spec.Spec, streams [3]int) (int, error) {
	attr := ll.RulesetAttr{HandledAccessFS: handled(s.ABI)}
	if s.ABI >= spec.ABIScopes {
		attr.Scoped = ll.ScopeSignal | ll.ScopeAbstractUnixSocket
	}
	denyTCP := s.DenyTCP && s.ABI >= spec.ABIPorts
	if denyTCP {
		attr.HandledAccessNet = ll.AccessNetBindTCP | ll.AccessNetConnectTCP
	}
	fd, err := ll.LandlockCreateRuleset(&attr, 0)
	if err != nil {
		return -1, fmt.Errorf("create a Landlock ruleset: %w", err)
	}
	r := ruleset{fd: fd, handled: attr.HandledAccessFS}
	if err := r.allowFiles(s); err != nil {
		return -1, err
	}
	for i, stream := range streams {
		r.allowReopening(stream)
		if s.Terminal[i] {
			_ = r.allow(stream, access(spec.Device|spec.Read)&fileAccess) // without it, only reopening by name fails
		}
	}
	for i := 0; denyTCP && s.Network.Kind == policy.NetnsPorts && i < len(s.Network.ConnectTCP); i++ {
		port := ll.NetPortAttr{AllowedAccess: ll.AccessNetConnectTCP, Port: uint64(s.Network.ConnectTCP[i])}
		if err := ll.LandlockAddNetPortRule(fd, &port, 0); err != nil {
			return -1, fmt.Errorf("allow port %d in Landlock: %w", port.Port, err)
		}
	}
	return fd, nil
}

func (r ruleset) allowFiles(s *spec.Spec) error {
	if s.ListRoot {
		if err := r.allowPath("/", true, spec.List); err != nil {
			return err
		}
	}
	for _, rule := range s.Rules {
		if err := r.allowPath(rule.Path, rule.Dir, rule.Rights); err != nil && (!rule.Optional || !errors.Is(err, unix.ENOENT)) {
			return fmt.Errorf("allow %q in Landlock: %w", rule.Path, err)
		}
	}
	if s.Program != spec.SelfExe {
		return nil
	}
	self, err := unix.Open(spec.SelfExe, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(self)
	return r.allow(self, access(spec.Exec))
}

func (r ruleset) allowPath(path string, isDir bool, rights spec.Rights) error {
	allowed := access(rights) & r.handled
	if !isDir {
		allowed &= fileAccess
	}
	if allowed == 0 {
		return nil
	}
	fd, err := beneath.Open(unix.AT_FDCWD, path)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return r.allow(fd, allowed)
}

func (r ruleset) allow(fd int, allowed uint64) error {
	return ll.LandlockAddPathBeneathRule(r.fd, &ll.PathBeneathAttr{ParentFd: fd, AllowedAccess: allowed & r.handled}, 0)
}

// allowReopening makes /dev/stdout and its kin work for a stream that is a file
// outside the grants, in the direction that the stream is open for already.
func (r ruleset) allowReopening(stream int) {
	var stat unix.Stat_t
	flags, err := unix.FcntlInt(uintptr(stream), unix.F_GETFL, 0)
	if err != nil || unix.Fstat(stream, &stat) != nil || stat.Mode&unix.S_IFMT == unix.S_IFDIR || flags&unix.O_PATH != 0 {
		return
	}
	var allowed uint64
	if flags&unix.O_ACCMODE != unix.O_WRONLY {
		allowed |= ll.AccessFSReadFile
	}
	if flags&unix.O_ACCMODE != unix.O_RDONLY {
		allowed |= ll.AccessFSWriteFile | ll.AccessFSTruncate
	}
	_ = r.allow(stream, allowed) // refused for pipes and sockets, which need no rule
}
