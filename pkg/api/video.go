package api

import (
	"context"
	"io"
	"time"
)

// Video records the screen as H.264. A VM makes one recording at a time, and keeps
// it until a caller has committed it. No other starts before that.
type Video interface {
	// Record records for a time and delivers the video. If the delivery fails,
	// StopRecording can repeat it.
	Record(ctx context.Context, length time.Duration, out VideoOutput) error
	// StartRecording returns once frames are being recorded.
	StartRecording(ctx context.Context) error
	// StopRecording delivers the video. If it fails, it can be called again.
	StopRecording(ctx context.Context, out VideoOutput) error
	// DiscardRecording ends and deletes the video, if there is one.
	DiscardRecording(ctx context.Context) error
}

// VideoOutput is where a video is delivered.
type VideoOutput struct {
	Container Container
	Writer    io.Writer
	// Commit is called after the last write, and makes the video safe.
	Commit func() error
}

// MaxRecording is when a recording that nobody stopped ends.
const MaxRecording = 30 * time.Minute

// Container is a kind of video file.
type Container string

// The containers.
const (
	MP4       Container = "mp4"
	QuickTime Container = "mov"
)
