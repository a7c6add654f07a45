package mp4

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"
)

const (
	boxHeader   = 8
	tableHeader = 8 // version, flags and the number of entries
	// maxBoxes bounds the boxes of a file, and those of its index.
	maxBoxes = 256
)

// span is where a box lies in the source, with its header.
type span struct {
	kind                string
	start, header, size int64
}

// spans lists the boxes that fill source.
func spans(source *io.SectionReader) ([]span, error) {
	var found []span
	// QuickTime may end a list of boxes with four zero bytes.
	for at := int64(0); source.Size()-at >= boxHeader; {
		if len(found) == maxBoxes {
			return nil, damaged("it has more than %d boxes", maxBoxes)
		}
		rest := source.Size() - at
		header := make([]byte, 16)
		if n, err := source.ReadAt(header, at); int64(n) < min(rest, 16) {
			return nil, err
		}
		s := span{kind: string(header[4:8]), start: at, header: boxHeader, size: field(header[:4]).get()}
		switch s.size {
		case 0:
			s.size = rest
		case 1:
			s.header, s.size = 16, field(header[8:]).get()
		}
		if s.size < s.header || s.size > rest {
			return nil, damaged("its %q box is truncated", s.kind)
		}
		found = append(found, s)
		at += s.size
	}
	return found, nil
}

// scan reads a movie's index, and finds its media.
func scan(source *io.SectionReader) (moov *box, media []span, err error) {
	top, err := spans(source)
	if err != nil {
		return nil, nil, err
	}
	i := slices.IndexFunc(top, func(s span) bool { return s.kind == "moov" })
	if i < 0 {
		return nil, nil, damaged("it has no index, so it was not finished")
	}
	index := top[i]
	if index.size > MaxIndex {
		return nil, nil, damaged("its index has %d bytes, and the limit is %d", index.size, MaxIndex)
	}
	moov = &box{kind: "moov", data: make([]byte, index.size-index.header)}
	if n, err := source.ReadAt(moov.data, index.start+index.header); n < len(moov.data) {
		return nil, nil, err
	}
	budget := maxBoxes
	return moov, slices.DeleteFunc(top, func(s span) bool { return s.kind != "mdat" }), moov.open(&budget)
}

// box is a box of the index. It has data or children.
type box struct {
	kind     string
	data     []byte
	children []*box
}

// open turns the data of a container into children, taking them from budget.
func (b *box) open(budget *int) error {
	if !slices.Contains([]string{"moov", "trak", "edts", "mdia", "minf", "dinf", "stbl"}, b.kind) {
		return nil
	}
	inner, err := spans(io.NewSectionReader(bytes.NewReader(b.data), 0, int64(len(b.data))))
	if err != nil {
		return err
	}
	if *budget -= len(inner); *budget < 0 {
		return damaged("its index has more than %d boxes", maxBoxes)
	}
	for _, s := range inner {
		child := &box{kind: s.kind, data: slices.Clip(b.data[s.start+s.header : s.start+s.size])}
		if err := child.open(budget); err != nil {
			return err
		}
		b.children = append(b.children, child)
	}
	b.data = nil
	return nil
}

// find follows a path of kinds, and returns nil if it leads nowhere.
func (b *box) find(path ...string) *box {
	for _, kind := range path {
		i := slices.IndexFunc(b.children, func(child *box) bool { return child.kind == kind })
		if i < 0 {
			return nil
		}
		b = b.children[i]
	}
	return b
}

func (b *box) drop(kinds ...string) {
	b.children = slices.DeleteFunc(b.children, func(child *box) bool { return slices.Contains(kinds, child.kind) })
}

func (b *box) size() int64 {
	size := int64(boxHeader + len(b.data))
	for _, child := range b.children {
		size += child.size()
	}
	return size
}

func (b *box) appendTo(out []byte) []byte {
	out = binary.BigEndian.AppendUint32(out, uint32(b.size()))
	out = append(append(out, b.kind...), b.data...)
	for _, child := range b.children {
		out = child.appendTo(out)
	}
	return out
}

// table returns the entries of a box, which may be nil. There is at least one.
func (b *box) table(what string, entrySize int) ([]byte, error) {
	if b == nil || len(b.data) < tableHeader {
		return nil, damaged("it has no %s", what)
	}
	size := field(b.data[4:8]).get() * int64(entrySize)
	if size == 0 || size > int64(len(b.data)-tableHeader) {
		return nil, damaged("its %s are missing or truncated", what)
	}
	return b.data[tableHeader:][:size], nil
}

// timeWidth is the size of a box's times, which its version decides.
func (b *box) timeWidth() int {
	if len(b.data) > 0 && b.data[0] == 1 {
		return 8
	}
	return 4
}

// field is a number of four or eight bytes, in place.
type field []byte

func (f field) get() int64 {
	if len(f) == 4 {
		return int64(binary.BigEndian.Uint32(f))
	}
	return int64(binary.BigEndian.Uint64(f))
}

func (f field) signed() int64 {
	if len(f) == 4 {
		return int64(int32(f.get()))
	}
	return f.get()
}

// put stores n, and reports whether it fitted.
func (f field) put(n int64) bool {
	if len(f) == 4 {
		binary.BigEndian.PutUint32(f, uint32(n))
	} else {
		binary.BigEndian.PutUint64(f, uint64(n))
	}
	return n >= 0 && f.get() == n
}
