package sandbox

import (
	"fmt"
	"os"

	"github.com/sharness-ai/sharness-go/packages/policy"
	"github.com/sharness-ai/sharness-go/packages/sandbox/internal/cgroup"
)

// Caps above these are lowered to them: the kernel takes no more.
const (
	maxMemoryMB = 1 << 40
	maxPids     = 1 << 22
)

// bindLimits picks, for each cap, a cgroup beneath the caller's own or else a
// resource limit.
func (p *Plan) bindLimits() {
	limits := p.confinement.Limits
	if limits.MemoryMB == 0 && limits.Pids == 0 {
		return
	}
	p.cgroups = cgroup.Find(policy.EnvValue(p.host.Env, "XDG_RUNTIME_DIR"))
	if s := (subject{policy.MountBind, resourceMemory}); limits.MemoryMB > 0 {
		if parent, ok := p.cgroups[cgroup.Memory]; ok {
			p.holds[s] = policy.Hold{HeldBy: parent.String(), Barrier: policy.Boundary}
		} else {
			p.spec.Rlimits.DataBytes = uint64(min(limits.MemoryMB, maxMemoryMB)) << 20
			p.holds[s] = policy.Hold{
				HeldBy: "RLIMIT_DATA", Barrier: policy.Setting,
				Note: "no cgroup is writable, so the cap is per process and misses shared memory",
			}
		}
	}
	if s := (subject{policy.MountBind, resourcePids}); limits.Pids > 0 {
		if parent, ok := p.cgroups[cgroup.Pids]; ok {
			p.holds[s] = policy.Hold{HeldBy: parent.String(), Barrier: policy.Boundary}
		} else if os.Getuid() == 0 {
			p.cannotHold(s, fmt.Sprintf("at most %d processes", limits.Pids), "no cgroup is writable, and RLIMIT_NPROC does not bind root")
		} else {
			p.spec.Rlimits.Tasks = uint64(min(limits.Pids, maxPids))
			p.holds[s] = p.traits.Tasks
		}
	}
}

func (p *Plan) cgroupCaps() map[cgroup.Controller]int64 {
	return map[cgroup.Controller]int64{
		cgroup.Memory: min(p.confinement.Limits.MemoryMB, maxMemoryMB) << 20,
		cgroup.Pids:   min(p.confinement.Limits.Pids, maxPids),
	}
}
