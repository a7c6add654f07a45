package mp4

import (
	"io"
	"slices"
	"time"
)

// Movie is what an index says of its one video track.
type Movie struct {
	// Codec is the sample entry's code: "avc1" for H.264.
	Codec      string
	Frames     int
	Length     time.Duration
	IndexFirst bool
}

// Describe reads a movie's index.
func Describe(source *io.SectionReader) (Movie, error) {
	top, err := spans(source)
	if err != nil {
		return Movie{}, err
	}
	moov, _, err := scan(source)
	if err != nil {
		return Movie{}, err
	}
	trak, err := keepVideo(moov)
	if err != nil {
		return Movie{}, err
	}
	t, err := readTimeline(moov, trak)
	if err != nil {
		return Movie{}, err
	}
	entry, err := trak.find("mdia", "minf", "stbl", "stsd").table("sample descriptions", boxHeader)
	if err != nil {
		return Movie{}, err
	}
	first := top[slices.IndexFunc(top, func(s span) bool { return s.kind == "moov" || s.kind == "mdat" })]
	movie := Movie{
		Codec: string(entry[4:boxHeader]), IndexFirst: first.kind == "moov",
		Length: time.Duration(t.movie.seconds(t.movie.duration.get()) * float64(time.Second)),
	}
	for run := range slices.Chunk(t.stts.data[tableHeader:], 8) {
		movie.Frames += int(field(run[:4]).get())
	}
	return movie, nil
}
