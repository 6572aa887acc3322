package secrets

// lookBehind is how far a pattern's boundary looks.
const lookBehind = 3

// Scanner finds a secret in a stream, however it is cut into pieces. The zero
// value is ready for use.
type Scanner struct {
	tail []byte
	cut  bool // whether tail starts in mid-stream
}

// Scan takes the next piece, and returns the kind of a secret that ends in it, or "".
func (s *Scanner) Scan(piece []byte) (kind string) {
	known := len(s.tail)
	s.tail = append(s.tail, piece...)
	from := 0
	if s.cut {
		from = lookBehind
	}
	kind = find(s.tail, from, known)
	if extra := len(s.tail) - Window - lookBehind; extra > 0 {
		s.tail, s.cut = append(s.tail[:0], s.tail[extra:]...), true
	}
	return kind
}
