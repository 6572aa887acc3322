// Package memory keeps files in memory, for the twins.
package memory

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	fsdoor "github.com/sharness-ai/sharness-go/packages/fs"
)

// nodeCost is what a file or folder takes beside its content.
const nodeCost = 512

// New returns an empty tree that holds so many bytes, bodies on their way in included.
func New(capacity int64) fsdoor.Target {
	return &memory{root: newFolder(), room: NewCapacity(capacity, errors.New("the twin's memory is full"))}
}

type memory struct {
	room *Capacity
	mu   sync.RWMutex
	root *node
}

// node is a folder if it has a map of children. A file's bytes never change once
// written, so an open file needs no lock.
type node struct {
	children   map[string]*node
	data       []byte
	executable bool
}

func newFolder() *node { return &node{children: map[string]*node{}} }

func (n *node) info(name string) fsdoor.Info {
	return fsdoor.Info{Name: name, Size: int64(len(n.data)), Folder: n.children != nil, Executable: n.executable}
}

func (m *memory) folder(p string, create bool) (*node, error) {
	at := m.root
	for name := range strings.SplitSeq(p, "/") {
		switch next := at.children[name]; {
		case name == ".":
		case next == nil && !create:
			return nil, fs.ErrNotExist
		case next == nil:
			if err := m.room.take(nodeCost); err != nil {
				return nil, err
			}
			at.children[name] = newFolder()
			at = at.children[name]
		case next.children == nil:
			return nil, fsdoor.ErrNotFolder
		default:
			at = next
		}
	}
	return at, nil
}

func (m *memory) find(p string) (parent, found *node, err error) {
	if parent, err = m.folder(path.Dir(p), false); err != nil {
		return nil, nil, err
	}
	found = parent.children[path.Base(p)]
	if found == nil {
		return nil, nil, fs.ErrNotExist
	}
	return parent, found, nil
}

type content struct{ *bytes.Reader }

func (content) Close() error { return nil }

func (m *memory) Open(p string) (fsdoor.Info, fsdoor.Content, error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	_, n, err := m.find(p)
	if err != nil {
		return fsdoor.Info{}, nil, err
	} else if n.children != nil {
		return n.info(path.Base(p)), nil, nil
	}
	return n.info(path.Base(p)), content{bytes.NewReader(n.data)}, nil
}

func (m *memory) List(p string) (infos []fsdoor.Info, _ error) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	folder, err := m.folder(p, false)
	if err != nil {
		return nil, err
	}
	for name, child := range folder.children {
		infos = append(infos, child.info(name))
	}
	return infos, nil
}

func (m *memory) Write(p string, content *io.SectionReader, executable bool) error {
	data, err := load(content)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	parent, err := m.folder(path.Dir(p), true)
	if err != nil {
		return err
	}
	growth := nodeCost + len(data)
	if old := parent.children[path.Base(p)]; old != nil && old.children != nil {
		return fsdoor.ErrIsFolder
	} else if old != nil {
		growth = len(data) - len(old.data)
	}
	if err := m.room.take(int64(growth)); err != nil {
		return err
	}
	parent.children[path.Base(p)] = &node{data: data, executable: executable}
	return nil
}

func (m *memory) Append(p string, content *io.SectionReader) error {
	data, err := load(content)
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	_, file, err := m.find(p)
	if err == nil {
		err = m.room.take(content.Size())
	}
	if err == nil {
		file.data = append(file.data, data...)
	}
	return err
}

func (m *memory) Mkdir(p string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	_, err := m.folder(p, true)
	return err
}

func (m *memory) Remove(p string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	parent, n, err := m.find(p)
	if err != nil {
		return err
	} else if len(n.children) > 0 {
		return fsdoor.ErrNotEmpty
	}
	delete(parent.children, path.Base(p))
	return m.room.take(-int64(nodeCost + len(n.data)))
}

func (m *memory) Spool(string) (fsdoor.Spool, error) { return m.room.Spool(), nil }

func load(content *io.SectionReader) ([]byte, error) {
	data := make([]byte, content.Size())
	_, err := io.ReadFull(io.NewSectionReader(content, 0, content.Size()), data)
	return data, err
}
