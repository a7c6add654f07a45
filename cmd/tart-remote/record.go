package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
)

func recordCommands() []command {
	return []command{{
		name: "record", args: "SECS [OUT], or start, or stop [OUT]", minArgs: 1, maxArgs: 2,
		summary:     "record the screen as an H.264 video",
		checkInTest: checkRecordInTest,
		details: fmt.Sprintf("The video is an MP4, or QuickTime if OUT ends in .mov; with no OUT, or -, it goes\n"+
			"to stdout. Other commands work meanwhile. A recording that nobody stops ends after\n"+
			"%.0f minutes, and `record stop` still fetches it. The VM keeps a video until it has\n"+
			"been saved whole, so after a failure run `record stop` again.", api.MaxRecording.Minutes()),
		parse: parseRecord,
	}}
}

func recordVerb(arg string) string { return strings.ToLower(strings.TrimSpace(arg)) }

func checkRecordInTest(args []string) error {
	if verb := recordVerb(args[0]); verb == "start" || verb == "stop" {
		return errNotInTests("record " + verb).WithFix("give `tart-remote test` --record for a video of each failure, and --report DIR to see it")
	}
	return nil
}

func parseRecord(c *cli.Context) (job, error) {
	first, out := recordVerb(c.Args().First()), c.Args().Get(1)
	switch {
	case first == "start" && c.NArg() > 1:
		return nil, api.Errorf(api.Usage, "record start takes no file").WithFix("name it at the end: `tart-remote record stop %s`", out)
	case first == "start":
		return jobFunc(func(ctx context.Context, s *session) error { return s.machine().StartRecording(ctx) }), nil
	case first == "stop":
		return saveVideo(out, api.Machine.StopRecording)
	}
	length, err := api.ParseDuration(first)
	if err != nil {
		return nil, api.Errorf(api.Usage, "%q is not start, stop or a number of seconds above 0", c.Args().First())
	}
	if length > api.MaxRecording {
		return nil, api.Errorf(api.Usage, "a recording can last %.0f seconds at most", api.MaxRecording.Seconds())
	}
	return saveVideo(out, func(m api.Machine, ctx context.Context, out api.VideoOutput) error {
		return m.Record(ctx, length, out)
	})
}

func saveVideo(name string, write func(api.Machine, context.Context, api.VideoOutput) error) (job, error) {
	if err := checkExtension(name, "a video", ".mp4", ".mov"); err != nil {
		return nil, err
	}
	container := api.MP4
	if extensionOf(name) == ".mov" {
		container = api.QuickTime
	}
	return fileJob{writes: name, jobFunc: func(ctx context.Context, s *session) error {
		out, err := s.openOutput(name)
		if err != nil {
			return err
		}
		defer out.discard()
		return write(s.machine(), ctx, videoOutput(out, container))
	}}, nil
}

// errVideoNotSaved marks a failure on this side, after which the VM still has the video.
var errVideoNotSaved = errors.New("the video could not be saved")

func videoNotSaved(cause error) error {
	if cause == nil {
		return nil
	}
	return api.Errorf(api.Failed, "%w: %w", errVideoNotSaved, cause).WithFix("the VM keeps it; run `tart-remote record stop OUT`")
}

func videoOutput(out *output, container api.Container) api.VideoOutput {
	return api.VideoOutput{Container: container, Writer: videoWriter{out}, Commit: func() error { return videoNotSaved(out.commit()) }}
}

type videoWriter struct{ out *output }

func (w videoWriter) Write(p []byte) (int, error) {
	n, err := w.out.Write(p)
	return n, videoNotSaved(err)
}
