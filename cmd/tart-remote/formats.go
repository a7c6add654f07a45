package main

import (
	"path/filepath"
	"slices"
	"strings"

	"tart-remote/pkg/api"
)

func extensionOf(name string) string { return strings.ToLower(filepath.Ext(name)) }

// formatOf is the format that a picture's name asks for.
func formatOf(name string) api.Format {
	if extension := extensionOf(name); extension == ".jpg" || extension == ".jpeg" {
		return api.JPEG
	}
	return api.PNG
}

func checkPictureName(name string) error {
	return checkExtension(name, "a picture", ".png", ".jpg", ".jpeg")
}

// checkExtension refuses a name that claims another format than one of own. An
// ending that names no format, as that of a temporary file, claims none.
func checkExtension(name, what string, own ...string) error {
	formats := strings.Fields(`.png .jpg .jpeg .gif .webp .bmp .tif .tiff .heic .heif .avif .jxl .svg .ico .ppm .xwd
		.mp4 .mov .webm .mkv .avi .wmv .flv .mpg .mpeg .ogv .pdf .txt .steps .md .html .xml .json .sh .zip .gz`)
	if extension := extensionOf(name); slices.Contains(formats, extension) && !slices.Contains(own, extension) {
		return api.Errorf(api.Usage, "%s cannot be saved as %s", what, extension).WithFix("end the name in %s or %s", own[0], own[1])
	}
	return nil
}
