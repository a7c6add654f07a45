package wire

import (
	"context"
	"io"

	"tart-remote/pkg/api"
)

// A video is delivered in one call. After its last byte the server sends a result,
// the client commits the video and answers with a byte of input, and only then does
// the server delete its own copy.

func receiveVideo[Args any](ctx context.Context, m machine, call Call[aimed[Args], api.None], args Args, out api.VideoOutput) error {
	answer, committed := io.Pipe()
	defer answer.Close()
	defer context.AfterFunc(ctx, func() { answer.Close() })()
	return call.Stream(ctx, m.client, aim(ctx, m, args), api.Stdio{In: answer, Out: out.Writer}, func(api.None) error {
		if err := out.Commit(); err != nil {
			return err
		}
		_, err := committed.Write([]byte{1})
		return err
	})
}

func sendVideo(container api.Container, stdio api.Stdio, send func(api.None) error) api.VideoOutput {
	return api.VideoOutput{Container: container, Writer: stdio.Out, Commit: func() error {
		if err := send(api.None{}); err != nil {
			return err
		}
		_, err := io.ReadFull(stdio.In, make([]byte, 1))
		return err
	}}
}
