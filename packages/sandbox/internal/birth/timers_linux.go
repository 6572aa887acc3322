package birth

import "syscall"

// slackenTimers lets the timers of the calling thread, and of what it starts, fire a
// millisecond late. Go's monitor thread otherwise wakes every 70 µs while pid 1
// builds a sandbox, which takes a tenth of pid 1's time on a virtual machine.
func slackenTimers() { setTimerSlack(1e6) }

// RestoreTimers gives the calling thread the kernel's default slack.
func RestoreTimers() { setTimerSlack(50e3) }

func setTimerSlack(nanoseconds uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, nanoseconds, 0) // only speed depends on it
}
