package nethost

import (
	"crypto/sha1"
	"encoding/binary"
	"strconv"
)

// keystore returns the certificates as a JKS file, the one form that every Java
// reads without a password.
func keystore(certificates [][]byte) []byte {
	const magic, version, trustedCertificate = 0xfeedfeed, 2, 2
	var out []byte
	number := func(n uint32) { out = binary.BigEndian.AppendUint32(out, n) }
	text := func(t string) { out = append(binary.BigEndian.AppendUint16(out, uint16(len(t))), t...) }
	number(magic)
	number(version)
	number(uint32(len(certificates)))
	for i, der := range certificates {
		number(trustedCertificate)
		text("root-" + strconv.Itoa(i))
		out = binary.BigEndian.AppendUint64(out, 0) // the time of its creation
		text("X.509")
		number(uint32(len(der)))
		out = append(out, der...)
	}
	// The format's checksum, which Java tests only if it is given a password: here its usual one, in UTF-16.
	sum := sha1.New()
	for _, c := range []byte("changeit") {
		sum.Write([]byte{0, c})
	}
	sum.Write([]byte("Mighty Aphrodite"))
	sum.Write(out)
	return sum.Sum(out)
}
