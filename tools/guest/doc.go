// Package guest boots Debian 12's kernel, Linux 6.1, under qemu's software
// emulation, with systemd as its first process and no network device. It runs
// the sandbox's own tests there, and those of package inside.
//
//	go test -tags slow ./tools/guest
//
// It needs Debian's package lists, qemu-system-x86, busybox-static, cpio, systemd
// and dbus, on amd64. It downloads the kernel's package, and installs nothing.
package guest
