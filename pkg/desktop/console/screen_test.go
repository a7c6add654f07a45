package console

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestARowOfAnyLengthGetsItsAlpha(t *testing.T) {
	var rgb, want []byte
	for i := range byte(9) {
		rgb, want = append(rgb, i, 100+i, 200+i), append(want, i, 100+i, 200+i, 0xff)
		got := make([]byte, len(want)+8)
		addAlpha(got, rgb)
		assert.Equal(t, want, got[:len(want)])
		assert.Equal(t, make([]byte, 8), got[len(want):], "the next row is left alone")
	}
}
