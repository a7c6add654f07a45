package mp4

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
)

// clock is the time scale and the duration in a movie's or a medium's header.
type clock struct {
	perSecond float64
	duration  field
}

func (c clock) ticks(seconds float64) int64 { return int64(math.Round(seconds * c.perSecond)) }

func (c clock) seconds(ticks int64) float64 { return float64(ticks) / c.perSecond }

// afterDates is what follows the version and the two dates of a header, if that
// is at least gap bytes and a duration.
func afterDates(header *box, gap int) (skipped []byte, duration field, err error) {
	if header == nil || len(header.data) < 4+3*header.timeWidth()+gap {
		return nil, nil, damaged("a header is missing or truncated")
	}
	rest := header.data[4+2*header.timeWidth():]
	return rest[:gap], rest[gap:][:header.timeWidth()], nil
}

func readClock(header *box) (clock, error) {
	scale, duration, err := afterDates(header, 4)
	if err != nil {
		return clock{}, err
	}
	if field(scale).get() == 0 {
		return clock{}, damaged("its time scale is zero")
	}
	return clock{perSecond: float64(field(scale).get()), duration: duration}, nil
}

// timeline is every place where a movie says how long it is.
type timeline struct {
	movie, media  clock
	trackDuration field
	stts          *box
	// stored is the samples' durations added up, in the media's ticks.
	stored int64

	// lastEdit is the last edit's duration, or nil without an edit list.
	lastEdit field
	// beforeEdit is how long the earlier edits play, in the movie's ticks.
	beforeEdit int64
	// skipped is how much of the media lies before the last edit, in its ticks.
	skipped int64
}

func readTimeline(moov, trak *box) (t timeline, err error) {
	if t.movie, err = readClock(moov.find("mvhd")); err != nil {
		return t, err
	}
	if t.media, err = readClock(trak.find("mdia", "mdhd")); err != nil {
		return t, err
	}
	if _, t.trackDuration, err = afterDates(trak.find("tkhd"), 8); err != nil {
		return t, err
	}
	t.stts = trak.find("mdia", "minf", "stbl", "stts")
	runs, err := t.stts.table("sample times", 8)
	if err != nil {
		return t, err
	}
	t.stts.data = t.stts.data[:tableHeader+len(runs)]
	for run := range slices.Chunk(runs, 8) {
		t.stored += field(run[:4]).get() * field(run[4:]).get()
	}
	if elst := trak.find("edts", "elst"); elst != nil {
		err = t.readEdits(elst, trak.find("mdia", "minf", "stbl", "ctts"))
	}
	return t, err
}

func (t *timeline) readEdits(elst, ctts *box) error {
	width := elst.timeWidth()
	edits, err := elst.table("edits", 2*width+4)
	if err != nil {
		return err
	}
	for edit := range slices.Chunk(edits, 2*width+4) {
		if t.lastEdit != nil {
			t.beforeEdit += t.lastEdit.get()
		}
		t.lastEdit, t.skipped = edit[:width], field(edit[width:][:width]).signed()
	}
	// With reordered frames the first is shown late, and the edit starts there.
	if offsets, err := ctts.table("composition offsets", 8); err == nil {
		t.skipped -= field(offsets[4:8]).signed()
	}
	t.skipped = max(t.skipped, 0)
	return nil
}

// lengthen makes a shorter movie last for length, in the edit list and in the
// samples both: players differ in which they use.
func lengthen(moov, trak *box, length time.Duration) error {
	t, err := readTimeline(moov, trak)
	if err != nil {
		return err
	}
	plays := t.media.seconds(t.stored)
	if t.lastEdit != nil {
		plays = t.movie.seconds(t.beforeEdit + t.lastEdit.get())
	}
	seconds := max(plays, length.Seconds())
	total := t.movie.ticks(seconds)
	stored := max(t.stored, t.skipped+t.media.ticks(seconds-t.movie.seconds(t.beforeEdit)))
	fits := t.movie.duration.put(total) && t.trackDuration.put(total) && t.media.duration.put(stored) &&
		(t.lastEdit == nil || t.lastEdit.put(total-t.beforeEdit)) &&
		holdLastSample(t.stts, stored-t.stored)
	if !fits {
		return damaged("its time scale cannot represent a length of %.0f s", seconds)
	}
	// This optional summary of the times would now be wrong.
	trak.find("mdia", "minf", "stbl").drop("cslg")
	return nil
}

// holdLastSample adds to the last sample's duration, which moves no other sample.
func holdLastSample(stts *box, extra int64) (fits bool) {
	if extra == 0 {
		return true
	}
	last := stts.data[len(stts.data)-8:]
	count, duration := field(last[:4]), field(last[4:]).get()
	if count.get() > 1 {
		count.put(count.get() - 1)
		entries := field(stts.data[4:8])
		entries.put(entries.get() + 1)
		stts.data = binary.BigEndian.AppendUint64(slices.Clip(stts.data), 1<<32)
	}
	return field(stts.data[len(stts.data)-4:]).put(duration + extra)
}
