package fsdoor

import "sync"

// locks has a mutex for each path that is in use.
type locks struct {
	mu    sync.Mutex
	paths map[string]*pathMutex
}

type pathMutex struct {
	sync.Mutex
	users int
}

type pathLock struct {
	locks *locks
	path  string
}

func (l *locks) of(path string) sync.Locker { return pathLock{l, path} }

func (p pathLock) Lock() { p.locks.use(p.path, +1).Lock() }

func (p pathLock) Unlock() {
	p.locks.use(p.path, 0).Unlock()
	p.locks.use(p.path, -1)
}

func (l *locks) use(path string, change int) *pathMutex {
	l.mu.Lock()
	defer l.mu.Unlock()
	m := l.paths[path]
	if m == nil {
		if l.paths == nil {
			l.paths = map[string]*pathMutex{}
		}
		m = new(pathMutex)
		l.paths[path] = m
	}
	m.users += change
	if m.users == 0 {
		delete(l.paths, path)
	}
	return m
}
