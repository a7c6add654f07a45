package picture

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"image"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"
)

// image/png tries five filters on every row and compresses on one core, which
// costs several times the capture. This encoder picks a row's filter from a
// sample, and compresses bands of rows side by side, and only those that differ
// from the last picture's. BenchmarkPNG compares them.

const (
	compression = 2
	bandRows    = 64

	filterNone    = 0
	filterUp      = 2
	filterAverage = 3
)

var compressors = sync.Pool{New: func() any {
	compressor, _ := flate.NewWriter(nil, compression) // only a bad level fails
	return compressor
}}

// band is some rows, as a run of deflate blocks that ends on a whole byte.
type band struct {
	source   Fingerprint
	deflated []byte
	adler    uint32
	length   int
}

// bandsOf takes what it can from the last picture's bands.
func (e *Encoder) bandsOf(img *image.RGBA) ([]band, error) {
	e.mu.Lock()
	last := e.bands
	e.mu.Unlock()
	height := img.Rect.Dy()
	bands := make([]band, (height+bandRows-1)/bandRows)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range bands {
		top, bottom := i*bandRows, min((i+1)*bandRows, height)
		// The filters look at the row above.
		bands[i].source = e.fingerprintRows(img, max(top-1, 0), bottom)
		if i < len(last) && last[i].source == bands[i].source {
			bands[i] = last[i]
		} else {
			group.Go(func() error { return bands[i].fill(img, top, bottom) })
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.bands = bands
	return bands, nil
}

func (e *Encoder) encodePNG(out *bytes.Buffer, img *image.RGBA) error {
	bands, err := e.bandsOf(img)
	if err != nil {
		return err
	}
	const eightBitRGB, zlibHeader, lastBlock = "\x08\x02\x00\x00\x00", "\x78\x01", "\x03\x00"
	stream, adler := [][]byte{[]byte(zlibHeader)}, adler32.Checksum(nil)
	for i := range bands {
		stream = append(stream, bands[i].deflated)
		adler = joinAdler(adler, bands[i].adler, bands[i].length)
	}
	out.WriteString("\x89PNG\r\n\x1a\n")
	writeChunk(out, "IHDR", bigEndian(uint32(img.Rect.Dx())), bigEndian(uint32(img.Rect.Dy())), []byte(eightBitRGB))
	writeChunk(out, "IDAT", append(stream, []byte(lastBlock), bigEndian(adler))...)
	writeChunk(out, "IEND")
	return nil
}

func bigEndian(n uint32) []byte { return binary.BigEndian.AppendUint32(nil, n) }

func writeChunk(out *bytes.Buffer, name string, parts ...[]byte) {
	length := 0
	for _, part := range parts {
		length += len(part)
	}
	out.Grow(length + 64)
	out.Write(bigEndian(uint32(length)))
	start := out.Len()
	out.WriteString(name)
	for _, part := range parts {
		out.Write(part)
	}
	out.Write(bigEndian(crc32.ChecksumIEEE(out.Bytes()[start:])))
}

// joinAdler is the Adler-32 of two runs of bytes, given that of each.
func joinAdler(first, second uint32, secondLength int) uint32 {
	const modulus = 65521
	carried := uint64(first&0xffff) + modulus - 1
	low := (carried + uint64(second&0xffff)) % modulus
	high := (uint64(first>>16) + uint64(second>>16) + carried*uint64(secondLength)) % modulus
	return uint32(high<<16 | low)
}

func (b *band) fill(img *image.RGBA, top, bottom int) error {
	compressor := compressors.Get().(*flate.Writer)
	defer compressors.Put(compressor)
	var deflated bytes.Buffer
	compressor.Reset(&deflated)

	width := img.Rect.Dx()
	line := make([]byte, 1+3*width+1) // pixels are stored four bytes at a time
	above := make([]byte, 4*width)
	if top > 0 {
		above = row(img, top-1)
	}
	sum := adler32.New()
	for y := top; y < bottom; y++ {
		filter(line, row(img, y), above)
		above = row(img, y)
		sum.Write(line[:len(line)-1])
		if _, err := compressor.Write(line[:len(line)-1]); err != nil {
			return err
		}
	}
	err := compressor.Flush()
	b.deflated, b.adler, b.length = bytes.Clone(deflated.Bytes()), sum.Sum32(), (bottom-top)*(len(line)-1)
	return err
}

// filter writes a row as PNG stores it. Flat colour and text compress best as
// they are, and a photograph as its difference from the neighbouring pixels.
func filter(line, pixels, above []byte) {
	out := line[1:]
	switch {
	case bytes.Equal(pixels, above):
		line[0] = filterUp
		clear(out)
	case isFlat(pixels):
		line[0] = filterNone
		for x := range len(pixels) / 4 {
			binary.LittleEndian.PutUint32(out[3*x:], pixel(pixels, x))
		}
	default:
		line[0] = filterAverage
		var left uint32
		for x := range len(pixels) / 4 {
			here := pixel(pixels, x)
			binary.LittleEndian.PutUint32(out[3*x:], subtractBytes(here, averageBytes(left, pixel(above, x))))
			left = here
		}
	}
}

// isFlat reports whether most of a sample of pixels equal their neighbours.
func isFlat(pixels []byte) bool {
	balance := 0
	for x := 1; x < len(pixels)/4; x += 13 {
		if pixel(pixels, x) == pixel(pixels, x-1) {
			balance++
		} else {
			balance--
		}
	}
	return balance >= 0
}

func pixel(pixels []byte, x int) uint32 { return binary.LittleEndian.Uint32(pixels[4*x:]) }

func averageBytes(a, b uint32) uint32 { return a&b + (a^b)&0xfefefefe>>1 }

func subtractBytes(a, b uint32) uint32 {
	const high = 0x80808080
	return ((a | high) - b&^high) ^ (a^^b)&high
}
