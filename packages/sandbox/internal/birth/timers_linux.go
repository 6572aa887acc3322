package birth

import "syscall"

// slack is how many nanoseconds late a timer may fire. With the kernel's default, Go's monitor
// thread wakes every 70 µs throughout a launch, which on a virtual machine takes a tenth of
// its time. With much more, the scheduler's own short sleeps hold a launch up.
const slack = 400e3

// slackenTimers applies to the calling thread, and to what it starts.
func slackenTimers() { setTimerSlack(slack) }

// slackenAllTimers reaches this process's own monitor thread. With cgo it does nothing.
func slackenAllTimers() {
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, slack, 0) // only speed depends on it
}

// RestoreTimers gives the calling thread the kernel's default slack.
func RestoreTimers() { setTimerSlack(50e3) }

func setTimerSlack(nanoseconds uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, nanoseconds, 0) // only speed depends on it
}
