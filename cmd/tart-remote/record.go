package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
)

func recordCommands() []command {
	return []command{{
		name: "record", args: "SECS [OUT], or start, or stop [OUT]", minArgs: 1, maxArgs: 2,
		summary: "record the screen as an H.264 video",
		details: fmt.Sprintf("The video is an MP4, or QuickTime if OUT ends in .mov; with no OUT, or -, it goes\n"+
			"to stdout. Other commands work meanwhile. A recording that nobody stops ends after\n"+
			"%.0f minutes, and `record stop` still fetches it.", api.MaxRecording.Minutes()),
		parse: parseRecord,
	}}
}

func parseRecord(c *cli.Context) (job, error) {
	first, out := strings.ToLower(strings.TrimSpace(c.Args().First())), c.Args().Get(1)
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
	return saveVideo(out, func(m api.Machine, ctx context.Context, container api.Container, video io.Writer) error {
		return m.Record(ctx, length, container, video)
	})
}

func saveVideo(name string, write func(api.Machine, context.Context, api.Container, io.Writer) error) (job, error) {
	container := api.MP4
	switch extension := strings.ToLower(filepath.Ext(name)); extension {
	case ".mov":
		container = api.QuickTime
	case ".gif", ".webm", ".mkv", ".avi", ".png", ".jpg":
		return nil, api.Errorf(api.Usage, "a video cannot be saved as %s", extension).WithFix("end the name in .mp4 or .mov")
	}
	return jobFunc(func(ctx context.Context, s *session) error {
		out, err := s.openOutput(name)
		if err != nil {
			return err
		}
		defer out.discard()
		if err := write(s.machine(), ctx, container, out); err != nil {
			return err
		}
		return out.commit()
	}), nil
}
