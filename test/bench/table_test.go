package bench_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// table is a Markdown table under a heading.
type table struct{ strings.Builder }

func newTable(title string, columns ...string) *table {
	t := &table{}
	fmt.Fprintf(t, "### %s\n\n", title)
	t.add(columns...)
	fmt.Fprintf(t, "%s|\n", strings.Repeat("|---", len(columns)))
	return t
}

func (t *table) add(cells ...string) { fmt.Fprintf(t, "| %s |\n", strings.Join(cells, " | ")) }

func (t *table) print(b *testing.B) {
	file, err := os.OpenFile(*tablesFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	require.NoError(b, err)
	defer file.Close()
	_, err = fmt.Fprintln(file, t)
	require.NoError(b, err)
}

// figure keeps about as many digits as a second run would repeat.
func figure(value float64) string {
	switch {
	case value >= 20:
		return fmt.Sprintf("%.0f", value)
	case value >= 1:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.2f", value)
}

func times(ratio float64) string { return figure(ratio) + "x" }

func verdict(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": **missed**"
}

// atLeast judges a ratio. A target of zero is none.
func atLeast(target, ratio float64) string {
	if target == 0 {
		return ""
	}
	return verdict(fmt.Sprintf("%gx", target), ratio >= target)
}

func within(target, ratio float64) string {
	return verdict(fmt.Sprintf("within %gx", target), ratio <= target)
}

func count(n int) string { return fmt.Sprint(n) }
