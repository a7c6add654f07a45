package tools

import (
	"image"
	"os"
	"strconv"

	"golang.org/x/image/draw"

	"tart-remote/internal/standin/tool"
)

func init() { tool.Register("/usr/bin/sips", tool.Guest, sips) }

// sips knows one form: -Z LONGEST_SIDE -s format FORMAT IN --out OUT.
func sips(args []string) error {
	if len(args) != 8 || args[0] != "-Z" || args[2] != "-s" || args[3] != "format" || args[6] != "--out" {
		return tool.Unmodelled("%q", args)
	}
	longest, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	file, err := os.Open(args[5])
	if err != nil {
		return err
	}
	defer file.Close()
	source, _, err := image.Decode(file)
	if err != nil {
		return err
	}
	size := source.Bounds().Size()
	scaled := image.NewRGBA(image.Rectangle{Max: size.Mul(longest).Div(max(size.X, size.Y))})
	draw.ApproxBiLinear.Scale(scaled, scaled.Rect, source, source.Bounds(), draw.Src, nil)
	return savePicture(args[7], args[4], scaled)
}
