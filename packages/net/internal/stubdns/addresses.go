package stubdns

import (
	"container/list"
	"net/netip"
	"sync"

	"github.com/sharness-ai/sharness-go/packages/net/rules/sitetable"
)

// MaxWildcardNames is how many names that only a wildcard covers hold an address at once.
const MaxWildcardNames = 16384

// AddressTable gives each name an address of its own, from 127.1.0.1 up. A name that a
// row spells out keeps it for good. Of the others, the one unused for longest
// gives way when the book is full, and its address then stands for nothing.
type AddressTable struct {
	// Open gives an address even to a name that no row covers, so that the door
	// learns the port. It is set before the first use.
	Open bool

	table *sitetable.Table

	mu       sync.Mutex
	last     netip.Addr
	byName   map[sitetable.Host]*entry
	byAddr   map[netip.Addr]*entry
	wildcard list.List // of *entry, most recently used first
}

type entry struct {
	name sitetable.Host
	addr netip.Addr
	use  *list.Element // nil for a name that stays
}

// NewAddressTable returns an empty book for the names that table covers.
func NewAddressTable(table *sitetable.Table) *AddressTable {
	return &AddressTable{table: table, byName: map[sitetable.Host]*entry{}, byAddr: map[netip.Addr]*entry{}}
}

// Address returns the address of a name, if a row covers the name.
func (b *AddressTable) Address(name sitetable.Host) (netip.Addr, bool) {
	if !name.IsName() || !b.Open && !b.table.Covers(name) {
		return netip.Addr{}, false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.byName[name]
	if e == nil {
		e = b.add(name)
	}
	b.touch(e)
	return e.addr, true
}

// Name returns the name that was given addr.
func (b *AddressTable) Name(addr netip.Addr) (sitetable.Host, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.byAddr[addr]
	if e == nil {
		return sitetable.Host{}, false
	}
	b.touch(e)
	return e.name, true
}

func (b *AddressTable) touch(e *entry) {
	if e.use != nil {
		b.wildcard.MoveToFront(e.use)
	}
}

func (b *AddressTable) add(name sitetable.Host) *entry {
	e := &entry{name: name, addr: b.nextFree()}
	b.byName[name], b.byAddr[e.addr] = e, e
	if !b.table.Names(name) {
		e.use = b.wildcard.PushFront(e)
	}
	if b.wildcard.Len() > MaxWildcardNames {
		oldest := b.wildcard.Remove(b.wildcard.Back()).(*entry)
		delete(b.byName, oldest.name)
		delete(b.byAddr, oldest.addr)
	}
	return e
}

// nextFree passes over addresses that are sites themselves.
func (b *AddressTable) nextFree() netip.Addr {
	for {
		b.last = b.last.Next()
		if !b.last.IsValid() || b.last.As4() == [4]byte{127, 255, 255, 255} {
			b.last = netip.AddrFrom4([4]byte{127, 1, 0, 1})
		}
		if b.byAddr[b.last] == nil && !b.table.Names(sitetable.HostAt(b.last)) {
			return b.last
		}
	}
}
