package mount

import (
	"io"

	"github.com/hanwen/go-fuse/v2/fuse"
)

// The messages that the kernel has not asked for, as <linux/fuse.h> lays them out.

func (d *device) notify(code fuse.Status, body []byte) error { return d.send(-int32(code), 0, body) }

func words(all ...uint64) (body []byte) {
	for _, word := range all {
		body = order.AppendUint64(body, word)
	}
	return body
}

// forgetAttributes has the kernel ask for a node's attributes again, and keep its pages.
func (d *device) forgetAttributes(node uint64) (known bool) {
	const noPages = ^uint64(0)
	return d.notify(fuse.NOTIFY_INVAL_INODE, words(node, noPages, 0)) == nil
}

// forgetPages has the kernel drop a node's content too. It waits for the lock of each page.
func (d *device) forgetPages(node uint64) error {
	return d.notify(fuse.NOTIFY_INVAL_INODE, words(node, 0, 0))
}

// grow raises the size that the kernel has for a file, by storing its last byte. It waits for that page's lock.
func (d *device) grow(node uint64, file io.ReaderAt, size int64) {
	var last [1]byte
	if n, _ := file.ReadAt(last[:], size-1); n == 1 {
		_ = d.notify(fuse.NOTIFY_STORE_CACHE, append(storeHead(nil, node, size-1, 1), last[0])) // fails if the mount is gone
	}
}

func storeHead(buffer []byte, node uint64, offset, size int64) []byte {
	const padding = 0
	return order.AppendUint32(order.AppendUint32(append(buffer, words(node, uint64(offset))...), uint32(size)), padding)
}

// forgetName has the kernel look a name up again. It waits for the folder's lock.
func (d *device) forgetName(folder uint64, name string) error {
	const noFlags = 0
	body := order.AppendUint32(order.AppendUint32(words(folder), uint32(len(name))), noFlags)
	return d.notify(fuse.NOTIFY_INVAL_ENTRY, append(body, name+"\x00"...))
}

// store replaces all of a node's pages. It waits for the lock of each.
func (d *device) store(node uint64, content *io.SectionReader) error {
	if err := d.forgetPages(node); err != nil {
		return err
	}
	buffer := replies.Get().(*[maxMessage]byte)
	defer replies.Put(buffer)
	for offset := int64(0); offset < content.Size(); offset += maxWrite {
		size := min(maxWrite, content.Size()-offset)
		head := storeHead(buffer[:0], node, offset, size)
		body := buffer[:len(head)+int(size)]
		if _, err := io.ReadFull(content, body[len(head):]); err != nil {
			return err
		} else if err := d.notify(fuse.NOTIFY_STORE_CACHE, body); err != nil {
			return err
		}
	}
	return nil
}
