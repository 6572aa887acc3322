package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// PortRow returns an [OpConnect] or [OpPublish] row.
func PortRow(op Op, port int) Row { return Row{Resource: "tcp:" + strconv.Itoa(port), Op: op} }

// Port is the inverse of [PortRow].
func (r Row) Port() (int, error) {
	number, ok := strings.CutPrefix(r.Resource, "tcp:")
	port, err := ParsePort(number)
	if !ok || err != nil {
		return 0, fmt.Errorf(`%q is not a port such as "tcp:443"`, Clip(r.Resource))
	}
	return int(port), nil
}

// ParsePort reads a number from 1 to 65535.
func ParsePort(s string) (uint16, error) {
	port, err := strconv.ParseUint(s, 10, 16)
	if err != nil || port == 0 {
		return 0, errors.New("needs a port from 1 to 65535")
	}
	return uint16(port), nil
}

func checkPort(port int) error {
	if port < 1 || port > 65535 {
		return fmt.Errorf("%d is not a port from 1 to 65535", port)
	}
	return nil
}

// CheckAddress accepts an IP address without a zone.
func CheckAddress(text string) error {
	if addr, err := netip.ParseAddr(text); err != nil || addr.Zone() != "" {
		return fmt.Errorf("%q is not an IP address", Clip(text))
	}
	return nil
}
