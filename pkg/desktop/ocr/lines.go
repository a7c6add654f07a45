package ocr

import (
	"cmp"
	"image"
	"slices"

	"tart-remote/pkg/desktop"
)

// intoLines joins words that are close together, and puts the lines in
// reading order. tesseract's own lines run across neighbouring buttons.
func intoLines(words []desktop.Word) []desktop.Line {
	var lines []desktop.Line
	for _, row := range intoRows(words) {
		slices.SortStableFunc(row, func(a, b desktop.Word) int { return cmp.Compare(a.Frame.Min.X, b.Frame.Min.X) })
		start := 0
		for i := range row {
			if i+1 == len(row) || apart(row[i].Frame, row[i+1].Frame) {
				lines, start = append(lines, desktop.Line{Words: row[start : i+1]}), i+1
			}
		}
	}
	return lines
}

// intoRows groups the words that are at the same height.
func intoRows(words []desktop.Word) [][]desktop.Word {
	slices.SortStableFunc(words, func(a, b desktop.Word) int { return cmp.Compare(middle(a.Frame), middle(b.Frame)) })
	var rows [][]desktop.Word
	var last image.Rectangle
	for i, word := range words {
		if i == 0 || middle(word.Frame)-middle(last) > min(max(word.Frame.Dy(), last.Dy()), 2*min(word.Frame.Dy(), last.Dy())+8)/3 {
			rows = append(rows, nil)
		}
		rows[len(rows)-1], last = append(rows[len(rows)-1], word), word.Frame
	}
	return rows
}

func middle(frame image.Rectangle) int { return (frame.Min.Y + frame.Max.Y) / 2 }

// apart reports whether the gap between two words is wider than a space, even
// one of a terminal.
func apart(left, right image.Rectangle) bool {
	return 10*(right.Min.X-left.Max.X) > 13*max(left.Dy(), right.Dy())
}
