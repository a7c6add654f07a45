package api

import (
	"context"
	"io"
	"time"
)

// Video records the screen as H.264. A VM makes one recording at a time.
type Video interface {
	// Record records for a time and writes the video.
	Record(ctx context.Context, length time.Duration, container Container, video io.Writer) error
	// StartRecording returns once frames are being recorded.
	StartRecording(ctx context.Context) error
	// StopRecording writes the video. If it fails, it can be called again.
	StopRecording(ctx context.Context, container Container, video io.Writer) error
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
