package dbhost

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	dbrules "github.com/sharness-ai/sharness-go/packages/db/rules"
)

// journals keeps an app from the files that SQLite puts beside a database. It holds them
// and the database open, so that no other file can take their inode numbers.
//
// Only a file that exists can be masked, so each that is missing is made, empty,
// which SQLite takes for absent. They are removed when the last session ends. A mask
// is lost if another program removes its file, so a record of which files were
// masked keeps the next launch from trusting what an app may have put in their place.
type journals struct {
	path   string
	record *record
	files  []*os.File
	// reader has SQLite's shared lock while the session starts.
	reader database
	// inodes has the number of each file, by its path.
	inodes map[string]uint64
}

// holdJournals makes a database's missing journals.
func holdJournals(path, state string) (*journals, error) {
	record, err := openRecord(state, path)
	if err != nil {
		return nil, err
	}
	s := &journals{path: path, record: record, inodes: map[string]uint64{}}
	if err := record.update(s.hold); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *journals) hold(masked []string, alone bool) (now []string, _ error) {
	for _, name := range dbrules.SideFiles(s.path) {
		switch id := identity(name); {
		case len(masked) == 0 || slices.Contains(masked, id):
		case !alone && (id != "" || canCreateIn(filepath.Dir(name))):
			return nil, fmt.Errorf("another program has removed %q, and the app of a session that is still running can reach that name; end that session first", name)
		case s.suspect(name):
			return nil, errors.New(replayWarning(name))
		}
	}
	database, err := os.Stat(s.path)
	if err != nil {
		return nil, err
	}
	s.reader = openDatabase(s.path)
	s.reader.await(unix.F_RDLCK, shared)
	for _, name := range append(dbrules.SideFiles(s.path), s.path) {
		if err := place(name, database); err != nil {
			return nil, err
		}
		file, err := os.OpenFile(name, unix.O_PATH|unix.O_NOFOLLOW, 0)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		s.files = append(s.files, file)
		var stat unix.Stat_t
		if unix.Fstat(int(file.Fd()), &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG || stat.Nlink > 1 {
			return nil, fmt.Errorf("%q is a link, has a second name or is no plain file, so the app cannot be kept from it", name)
		}
		s.inodes[name], now = stat.Ino, append(now, identityAt(int(file.Fd()), ""))
	}
	return now, nil
}

// canCreateIn reports whether place could make a file in a folder.
func canCreateIn(folder string) bool { return unix.Access(folder, unix.W_OK) == nil }

// place makes an empty file with the database's owner and mode, as SQLite would.
// Where the person can make none, neither can the app.
func place(name string, database fs.FileInfo) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS) {
		return nil
	} else if err != nil {
		return err
	}
	if owner, ok := database.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(owner.Uid), int(owner.Gid)) // only root can, and only root needs to
	}
	return errors.Join(file.Chmod(database.Mode().Perm()), file.Close())
}

func identity(name string) string { return identityAt(unix.AT_FDCWD, name) }

// identityAt has the time of birth, since a number is used again. It is "" for no file.
func identityAt(fd int, name string) string {
	var stat unix.Statx_t
	if unix.Statx(fd, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH, unix.STATX_INO|unix.STATX_BTIME, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("%d@%d.%d", stat.Ino, stat.Btime.Sec, stat.Btime.Nsec)
}

// replayWarning says that a journal may be an app's.
func replayWarning(name string) string {
	return fmt.Sprintf("%q appeared where an app could have put it, and SQLite would replay it into the database; "+
		"delete it or, if your own program left it in a crash, open the database with that program", name)
}

// replayable reports whether a journal may hold something for the database. A
// rollback journal does not until its first byte is set.
func (s *journals) replayable(name string) bool {
	file, err := os.OpenFile(name, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer file.Close()
	var first [1]byte
	if _, err := file.ReadAt(first[:], 0); err != nil {
		return !errors.Is(err, io.EOF)
	}
	return name == s.path+"-wal" || name == s.path+"-journal" && first[0] != 0
}

// suspect reports whether SQLite would replay a file that no program is using. An
// app cannot open the database, so it cannot hold the locks that say one is.
func (s *journals) suspect(name string) bool {
	if !s.replayable(name) {
		return false
	}
	db := openDatabase(s.path)
	defer db.Close()
	inUse := db.heldByOther(reserved)
	if name == s.path+"-wal" {
		inUse = db.isWAL() && db.heldByOther(shared)
	}
	return !inUse && s.replayable(name) // its writer may just have finished
}

// masked is called once the masks are mounted. In rollback mode a reader's lock keeps writers
// waiting, and the door from replaying a journal, so it is dropped now.
func (s *journals) masked() {
	if !s.reader.isWAL() {
		s.reader.Close()
	}
}

// opened is called once the door has the database open. Until then the shared lock keeps
// the last other connection from removing the -wal and -shm files.
func (s *journals) opened() { s.reader.Close() }

// release removes the journals that nothing needs, if no other session holds
// them, and returns a warning for each that an app may have made. The app and its door have ended.
func (s *journals) release() (warnings []string, _ error) {
	defer s.close()
	s.reader.Close()
	err := s.record.update(func(masked []string, alone bool) ([]string, error) {
		for _, name := range dbrules.SideFiles(s.path) {
			if !slices.Contains(masked, identity(name)) && s.suspect(name) {
				warnings = append(warnings, replayWarning(name))
			}
		}
		if alone {
			s.sweep()
		}
		if !alone || warnings != nil {
			return masked, nil
		}
		return nil, nil
	})
	return warnings, err
}

func (s *journals) sweep() {
	db := openDatabase(s.path)
	defer db.Close()
	alone := db.take(unix.F_WRLCK, exclusive) || !db.writable && !db.heldByOther(exclusive)
	for _, name := range dbrules.SideFiles(s.path) {
		inUse := !alone && db.isWAL() != (name == s.path+"-journal")
		if !inUse && !s.replayable(name) {
			_ = os.Remove(name) // one that stays does no harm
		}
	}
}

func (s *journals) close() {
	s.record.file.Close()
	s.reader.Close()
	for _, file := range s.files {
		file.Close()
	}
}
