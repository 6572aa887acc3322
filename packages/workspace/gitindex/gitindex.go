// Package gitindex reads git's index, of versions 2 to 4, as gitformat-index(5)
// describes it. It is stricter than git: whatever two readers could take
// differently is an error.
package gitindex

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
)

// MaxSize is the size of the largest index that is read. Linux's has 10 MB.
const MaxSize = 512 << 20

// The sizes of an object's name.
const (
	SHA1   = 20
	SHA256 = 32
)

// Entry is one staged path. Its slices are valid only until the next entry.
type Entry struct {
	Name []byte
	Mode uint32
	// Staged is the object's name and the flags, such as skip-worktree.
	Staged []byte
}

// IsGitlink reports whether the entry stands for a nested repository.
func (e Entry) IsGitlink() bool { return e.Mode&0o170000 == 0o160000 }

// Escapes reports whether checking the entry out would write in a git folder, or outside the worktree.
func (e Entry) Escapes() bool {
	name := e.Name
	if e.Mode&0o170000 == 0o040000 { // a folder of a sparse index
		name = bytes.TrimSuffix(name, []byte("/"))
	}
	if len(e.Name) == 0 { // in a split index, the name is in the shared one
		return false
	}
	for part := range bytes.SplitSeq(name, []byte("/")) {
		if len(part) == 0 || part[0] == '.' && (len(part) == 1 || string(part) == ".." || strings.EqualFold(string(part), ".git")) {
			return true
		}
	}
	return false
}

var errMalformed = errors.New("it is not a well-formed index")

const headerSize = 12

// Read calls visit for each entry. It returns the extensions that change what the
// entries mean, as that of a split index does.
func Read(text []byte, hashSize int, visit func(Entry)) (required []byte, err error) {
	if len(text) < headerSize+hashSize || string(text[:7]) != "DIRC\x00\x00\x00" || text[7] < 2 || text[7] > 4 {
		return nil, errMalformed
	}
	r := reader{body: text[:len(text)-hashSize], at: headerSize, hashSize: hashSize, compressed: text[7] == 4}
	for range binary.BigEndian.Uint32(text[8:]) {
		e, ok := r.entry()
		if !ok {
			return nil, errMalformed
		}
		visit(e)
	}
	return r.extensions()
}

type reader struct {
	body         []byte
	at, hashSize int
	compressed   bool
	name         []byte
	// starts has each entry's offset, or 0 if its name needs the one before.
	starts []uint32
}

func (r *reader) entry() (e Entry, ok bool) {
	const modeAt, objectAt, extended, lengthMask = 24, 40, 0x4000, 0xfff
	rest, nameAt := r.body[r.at:], objectAt+r.hashSize+2
	if len(rest) < nameAt+2 {
		return e, false
	}
	flags := binary.BigEndian.Uint16(rest[nameAt-2:])
	if flags&extended != 0 {
		nameAt += 2
	}
	e = Entry{Mode: binary.BigEndian.Uint32(rest[modeAt:]), Staged: rest[objectAt:nameAt]}
	shared := 0
	if r.compressed {
		strip, size := varint(rest[nameAt:])
		if size == 0 || strip > len(r.name) {
			return e, false
		}
		shared, nameAt = len(r.name)-strip, nameAt+size
	}
	length := bytes.IndexByte(rest[nameAt:], 0)
	size := (nameAt + length + 8) &^ 7
	if r.compressed {
		size = nameAt + length + 1
	}
	const longestName = 8192 // a short entry of version 4 can repeat a long name
	if length < 0 || size > len(rest) || shared+length > longestName || min(shared+length, lengthMask) != int(flags&lengthMask) {
		return e, false
	}
	start := uint32(r.at)
	if shared > 0 {
		start = 0
	}
	r.name, r.starts, r.at = append(r.name[:shared], rest[nameAt:nameAt+length]...), append(r.starts, start), r.at+size
	e.Name = r.name
	return e, true
}

// varint reads git's offset encoding. Its size is 0 if it is cut short or too large.
func varint(text []byte) (value, size int) {
	for i, c := range text[:min(len(text), 4)] {
		value += int(c & 0x7f)
		if c&0x80 == 0 {
			return value, i + 1
		}
		value = (value + 1) << 7
	}
	return 0, 0
}

// extensions also checks the two tables with which git's threads find their entries,
// since those could point at entries that reading in order never meets.
func (r *reader) extensions() (required []byte, err error) {
	const endOfEntries = 8 + 4 // and a hash
	if at := len(r.body) - endOfEntries - r.hashSize; at >= 0 && string(r.body[at:at+4]) == "EOIE" && int(binary.BigEndian.Uint32(r.body[at+8:])) != r.at {
		return nil, errMalformed
	}
	for rest := r.body[r.at:]; len(rest) > 0; {
		if len(rest) < 8 || uint64(binary.BigEndian.Uint32(rest[4:])) > uint64(len(rest)-8) {
			return nil, errMalformed
		}
		whole := rest[:8+binary.BigEndian.Uint32(rest[4:])]
		if string(whole[:4]) == "IEOT" && !r.matchesOffsets(whole[8:]) {
			return nil, errMalformed
		} else if whole[0] < 'A' || whole[0] > 'Z' {
			required = append(required, whole...)
		}
		rest = rest[len(whole):]
	}
	return required, nil
}

func (r *reader) matchesOffsets(table []byte) bool {
	if len(table)%8 != 4 {
		return false
	}
	next := uint64(0)
	for table = table[4:]; len(table) > 0; table = table[8:] {
		offset := binary.BigEndian.Uint32(table)
		if next >= uint64(len(r.starts)) || offset == 0 || offset != r.starts[next] {
			return false
		}
		next += uint64(binary.BigEndian.Uint32(table[4:]))
	}
	return next == uint64(len(r.starts))
}

// Digest is the same for two indexes that stage the same things. Git rewrites its
// index on a mere `git status`, only to note the files' times. Reviews store it, so it must not change.
func Digest(text []byte) [sha256.Size]byte {
	for _, hashSize := range []int{SHA1, SHA256} {
		sum := sha256.New()
		required, err := Read(text, hashSize, func(e Entry) {
			sum.Write(binary.BigEndian.AppendUint32(nil, e.Mode))
			sum.Write(e.Staged)
			sum.Write(e.Name)
			sum.Write(make([]byte, 8-(len(e.Staged)+len(e.Name))%8)) // the NULs that end an entry of version 2
		})
		if err == nil {
			sum.Write(required)
			return [sha256.Size]byte(sum.Sum(nil))
		}
	}
	return sha256.Sum256(text)
}

// Describe returns a line for each entry of an index, and whether any escapes. For what is no index it returns nil.
func Describe(text []byte) (lines []byte, escapes bool) {
	for _, hashSize := range []int{SHA1, SHA256} {
		lines, escapes = []byte{}, false
		_, err := Read(text, hashSize, func(e Entry) {
			const skipWorktree, assumeUnchanged = 0x40, 0x80
			flags, note := e.Staged[hashSize:], ""
			if flags[0]&assumeUnchanged != 0 || len(flags) > 2 && flags[2]&skipWorktree != 0 {
				note = " (git ignores its changes)"
			}
			lines, escapes = fmt.Appendf(lines, "%o %x %q%s\n", e.Mode, e.Staged[:6], e.Name, note), escapes || e.Escapes()
		})
		if err == nil {
			return lines, escapes
		}
	}
	return nil, false
}
