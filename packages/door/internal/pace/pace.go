// Package pace ends a transfer whose peer stalls or only drips.
package pace

import "time"

// MinRate is the slowest that a transfer may go on, in bytes per second.
const MinRate = 4096

// Meter counts the time spent waiting for a peer. The peer starts with some
// patience, spends it by making a call wait, and earns it back with each byte.
// Time between calls, such as a wait for approval, costs nothing.
type Meter struct {
	patience, left time.Duration
	setDeadline    func(time.Time) error
}

// New returns a meter that applies its deadlines through setDeadline.
func New(patience time.Duration, setDeadline func(time.Time) error) Meter {
	return Meter{patience, patience, setDeadline}
}

// Do makes one Read or Write.
func (m *Meter) Do(transfer func([]byte) (int, error), p []byte) (int, error) {
	start := time.Now()
	if err := m.setDeadline(start.Add(m.left)); err != nil {
		return 0, err
	}
	n, err := transfer(p)
	m.left = min(m.patience, m.left-time.Since(start)+time.Duration(n)*(time.Second/MinRate))
	return n, err
}
