// Package inside has the tests that run in the guest, which builds them with the
// tag guest. They expect its kernel, its systemd and busybox.
package inside
