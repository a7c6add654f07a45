package mp4

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
	"tart-remote/pkg/api"
)

// movie makes one second of QuickTime with the index last.
func movie(t *testing.T, options string) []byte {
	t.Helper()
	testkit.Needs(t, "ffmpeg", "ffprobe")
	path := filepath.Join(t.TempDir(), "in.mov")
	args := strings.Fields("-v error -f lavfi -i testsrc=s=64x48:r=10:d=1 " + options + " -c:v libx264 -pix_fmt yuv420p")
	testkit.Run(t, exec.Command("ffmpeg", append(args, path)...)).OK(t)
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func section(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func remux(t *testing.T, source []byte, container api.Container, length time.Duration) []byte {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, Remux(&out, section(source), container, length))
	return out.Bytes()
}

type probe struct {
	Format struct {
		Duration float64 `json:",string"`
		Tags     struct {
			Brand string `json:"major_brand"`
		}
	}
	Streams []struct {
		Duration float64 `json:",string"`
	}
	// Packets are the video's, with their times and a hash of their bytes.
	Packets []struct {
		Kind string `json:"codec_type"`
		Time string `json:"pts_time"`
		Hash string `json:"data_hash"`
	}
}

func ffprobe(t *testing.T, data []byte) (p probe) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "movie")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	args := strings.Fields("-v warning -of json -select_streams v -count_frames -show_format -show_streams -show_packets -show_data_hash md5")
	result := testkit.Run(t, exec.Command("ffprobe", append(args, path)...)).OK(t)
	assert.Empty(t, result.Stderr, "every frame decodes")
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &p))
	return p
}

// edited rewrites a movie's index, which is last and so moves nothing.
func edited(t *testing.T, source []byte, edit func(stbl *box)) []byte {
	t.Helper()
	moov, _, err := scan(section(source))
	require.NoError(t, err)
	head := slices.Clone(source[:int64(len(source))-moov.size()])
	edit(moov.find("trak", "mdia", "minf", "stbl"))
	return moov.appendTo(head)
}

func TestDescribeReadsTheIndex(t *testing.T) {
	source := movie(t, "")
	described, err := Describe(section(source))
	require.NoError(t, err)
	assert.Equal(t, Movie{Codec: "avc1", Frames: 10, Length: time.Second}, described)

	described, err = Describe(section(remux(t, source, api.MP4, 3*time.Second)))
	require.NoError(t, err)
	assert.Equal(t, Movie{Codec: "avc1", Frames: 10, Length: 3 * time.Second, IndexFirst: true}, described)

	_, err = Describe(section(source[:len(source)/2]))
	assert.ErrorIs(t, err, ErrDamaged)
}

func TestTheLastFrameStaysUntilTheClockSaysAndNoFrameMoves(t *testing.T) {
	for name, options := range map[string]string{
		"reordered frames":  "-bf 2",
		"frames in order":   "-bf 0",
		"no edit list":      "-bf 0 -use_editlist 0",
		"a late start":      "-bf 2 -output_ts_offset 0.5",
		"a single frame":    "-frames:v 1",
		"Apple's 600 ticks": "-video_track_timescale 600 -movie_timescale 600",
		"a sound track":     "-f lavfi -i sine=d=1 -map 1 -map 0",
		"the index first":   "-movflags faststart",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := movie(t, options)
			out := remux(t, source, api.MP4, 7500*time.Millisecond)
			before, after := ffprobe(t, source), ffprobe(t, out)
			assert.Equal(t, before.Packets, after.Packets)
			assert.Equal(t, "isom", after.Format.Tags.Brand)
			assert.Less(t, bytes.Index(out, []byte("moov")), bytes.Index(out, []byte("mdat")))
			late := 0.0
			if name == "a late start" {
				late = 0.5
			}
			assert.InDelta(t, 7.5-late, after.Streams[0].Duration, 0.01)
			assert.InDelta(t, 7.5, after.Format.Duration, 0.01+late)
		})
	}
}

func TestALongerMovieIsNotCutAndCanStayQuickTime(t *testing.T) {
	t.Parallel()
	source := movie(t, "")
	after := ffprobe(t, remux(t, source, api.QuickTime, 200*time.Millisecond))
	assert.InDelta(t, 1, after.Format.Duration, 0.01)
	assert.Len(t, after.Packets, 10)
	assert.Equal(t, "qt  ", after.Format.Tags.Brand)
}

func TestWideOffsetsAreRead(t *testing.T) {
	t.Parallel()
	source := movie(t, "")
	wide := edited(t, source, func(stbl *box) {
		stco := stbl.find("stco")
		data := slices.Clone(stco.data[:tableHeader])
		for offset := range slices.Chunk(stco.data[tableHeader:], 4) {
			data = append(append(data, 0, 0, 0, 0), offset...)
		}
		stco.kind, stco.data = "co64", data
	})
	assert.Equal(t, remux(t, source, api.MP4, 0), remux(t, wide, api.MP4, 0))
}

func TestOffsetsWidenBeyondFourGiB(t *testing.T) {
	t.Parallel()
	moov, media, err := scan(section(movie(t, "")))
	require.NoError(t, err)
	stbl := moov.find("trak", "mdia", "minf", "stbl")
	within := field(stbl.find("stco").data[8:12]).get() - media[0].start
	huge := span{start: 1 << 40, size: 5 << 30}
	require.NoError(t, relocate(moov, moov.find("trak"), 32, []span{huge, media[0]}))
	assert.Equal(t, 32+moov.size()+huge.size+within, field(stbl.find("co64").data[8:16]).get())
}

func TestABrokenMovieIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	t.Parallel()
	source := movie(t, "")
	nested := &box{kind: "trak"}
	for range 1000 {
		nested = &box{kind: "moov", children: []*box{nested}}
	}
	for complaint, broken := range map[string][]byte{
		"no index":         source[:bytes.Index(source, []byte("moov"))-4],
		"truncated":        source[:len(source)-20],
		"the limit is":     append(binary.BigEndian.AppendUint32(nil, MaxIndex+8), append([]byte("moov"), make([]byte, MaxIndex)...)...),
		"index has more":   nested.appendTo(nil),
		"it has more than": bytes.Repeat([]byte("\x00\x00\x00\x08free"), 1000),
		"outside":          edited(t, source, func(stbl *box) { field(stbl.find("stco").data[8:12]).put(1 << 30) }),
		"sample times":     edited(t, source, func(stbl *box) { field(stbl.find("stts").data[4:8]).put(1 << 31) }),
		"chunk offsets":    edited(t, source, func(stbl *box) { stbl.drop("stco") }),
	} {
		var out bytes.Buffer
		err := Remux(&out, section(broken), api.MP4, time.Minute)
		require.ErrorIs(t, err, ErrDamaged, complaint)
		assert.ErrorContains(t, err, complaint)
		assert.Zero(t, out.Len(), complaint)
	}
}

func TestAMangledIndexCostsLittleAndNeverPanics(t *testing.T) {
	source := movie(t, "")
	index := bytes.Index(source, []byte("moov")) - 4
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		mangled := slices.Clone(source)
		for range 1 + random.IntN(4) {
			mangled[index+random.IntN(len(source)-index)] = []byte{0, 1, 8, 0x7f, 0xff}[random.IntN(5)]
		}
		var out bytes.Buffer
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if err := Remux(&out, section(mangled), api.MP4, time.Minute); !errors.Is(err, ErrDamaged) {
			require.NoError(t, err)
		}
		runtime.ReadMemStats(&after)
		require.Less(t, out.Len(), 2*len(source))
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2<<20))
	}
}
