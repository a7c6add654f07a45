// Package mp4 rewrites a QuickTime screen recording so that a browser can play
// it as it downloads. The frames are copied as they are; only the index changes.
//
// The source comes from a guest, so nothing in it is trusted: memory use is
// bounded by MaxIndex, and the output is never much larger than the source.
package mp4

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"tart-remote/pkg/api"
)

// MaxIndex is the largest index (the moov box) that is read, in bytes. Half an
// hour at 60 frames a second needs about 3 MiB.
const MaxIndex = 16 << 20

// ErrDamaged means that the source is not a whole, plain movie.
var ErrDamaged = errors.New("the movie is damaged")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Remux writes the source's video track with the index first. If the movie is
// shorter than length, its last frame stays until then. Nothing is written
// before the index has been checked.
func Remux(out io.Writer, source *io.SectionReader, container api.Container, length time.Duration) error {
	moov, media, err := scan(source)
	if err != nil {
		return err
	}
	trak, err := keepVideo(moov)
	if err != nil {
		return err
	}
	if err := lengthen(moov, trak, length); err != nil {
		return err
	}
	ftyp := &box{kind: "ftyp", data: []byte("qt  \x00\x00\x00\x00qt  ")}
	if container != api.QuickTime {
		ftyp.data = []byte("isom\x00\x00\x02\x00isomiso2avc1mp41")
		dropQuickTime(moov, trak)
	}
	if err := relocate(moov, trak, ftyp.size(), media); err != nil {
		return err
	}
	if _, err := out.Write(moov.appendTo(ftyp.appendTo(nil))); err != nil {
		return err
	}
	return copyMedia(out, source, media)
}

func copyMedia(out io.Writer, source io.ReaderAt, media []span) error {
	// Large reads let a remote source keep several requests in flight.
	buffer := make([]byte, 1<<20)
	for _, m := range media {
		// The wrapper hides a ReadFrom, which would choose its own small buffer.
		copied, err := io.CopyBuffer(struct{ io.Writer }{out}, io.NewSectionReader(source, m.start, m.size), buffer)
		if err != nil {
			return err
		}
		if copied < m.size {
			return io.ErrUnexpectedEOF
		}
	}
	return nil
}

// keepVideo drops every track but the first with video, and returns that.
func keepVideo(moov *box) (*box, error) {
	for _, trak := range moov.children {
		handler := trak.find("mdia", "hdlr")
		if trak.kind != "trak" || handler == nil || len(handler.data) < 12 || string(handler.data[8:12]) != "vide" {
			continue
		}
		if moov.find("mvex") != nil {
			return nil, damaged("it is a fragmented MP4, which is not supported")
		}
		if trak.find("mdia", "minf", "stbl") == nil {
			return nil, damaged("its video has no sample table")
		}
		moov.drop("trak")
		moov.children = append(moov.children, trak)
		trak.drop("tref")
		return trak, nil
	}
	return nil, damaged("it has no video")
}

// dropQuickTime removes or replaces the boxes that MP4 lacks or lays out otherwise.
func dropQuickTime(moov, trak *box) {
	moov.drop("meta", "udta")
	trak.drop("meta", "udta", "tapt", "load")
	trak.find("mdia", "hdlr").data = append([]byte("\x00\x00\x00\x00\x00\x00\x00\x00vide"), make([]byte, 13)...)
	minf := trak.find("mdia", "minf")
	minf.drop("hdlr")
	if dref := minf.find("dinf", "dref"); dref != nil {
		inThisFile := &box{kind: "url ", data: []byte{0, 0, 0, 1}}
		dref.data = inThisFile.appendTo([]byte{0, 0, 0, 0, 0, 0, 0, 1})
	}
}

// relocate points the chunk offsets at where the media will lie: after
// headerSize bytes and the index.
func relocate(moov, trak *box, headerSize int64, media []span) error {
	stbl := trak.find("mdia", "minf", "stbl")
	chunks, width := stbl.find("stco"), 4
	if chunks == nil {
		chunks, width = stbl.find("co64"), 8
	}
	old, err := chunks.table("chunk offsets", width)
	if err != nil {
		return err
	}
	count := len(old) / width
	total := headerSize + moov.size() + 4*int64(count) // with room for wide offsets
	for _, m := range media {
		total += m.size
	}
	newWidth := 4
	if chunks.kind = "stco"; total > math.MaxUint32 {
		chunks.kind, newWidth = "co64", 8
	}
	chunks.data = make([]byte, tableHeader+count*newWidth)
	binary.BigEndian.PutUint32(chunks.data[4:], uint32(count))
	base := headerSize + moov.size()
	for i := range count {
		offset, ok := packed(media, field(old[i*width:][:width]).get())
		if !ok {
			return damaged("a frame lies outside its media data")
		}
		field(chunks.data[tableHeader+i*newWidth:][:newWidth]).put(base + offset)
	}
	return nil
}

// packed is where a byte of the source lies once the media boxes are written back to back.
func packed(media []span, offset int64) (int64, bool) {
	var before int64
	for _, m := range media {
		if offset >= m.start && offset < m.start+m.size {
			return before + offset - m.start, true
		}
		before += m.size
	}
	return 0, false
}
