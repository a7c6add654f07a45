package tools

import (
	"cmp"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"tart-remote/internal/standin/screen"
	"tart-remote/internal/standin/tool"
)

func init() {
	tool.Register("/usr/bin/pbcopy", tool.Guest, withPasteboard(pbcopy))
	tool.Register("/usr/bin/pbpaste", tool.Guest, withPasteboard(pbpaste))
}

// withPasteboard picks the encoding as both tools do: Mac Roman, unless the locale says UTF-8.
func withPasteboard(run func(screen.Client, encoding.Encoding) error) func([]string) error {
	return func(args []string) error {
		if len(args) > 0 {
			return tool.Unmodelled("%q", args)
		}
		desktop, err := screen.Dial()
		if err != nil {
			return tool.Exit(1, "")
		}
		if strings.HasSuffix(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")), "UTF-8") {
			return run(desktop, encoding.Nop)
		}
		return run(desktop, charmap.Macintosh)
	}
}

func pbcopy(desktop screen.Client, locale encoding.Encoding) error {
	text, err := io.ReadAll(locale.NewDecoder().Reader(os.Stdin))
	if err != nil {
		return err
	}
	return desktop.Copy(string(text))
}

func pbpaste(desktop screen.Client, locale encoding.Encoding) error {
	if err := desktop.AwaitPromised(); err != nil {
		return err
	}
	state, err := desktop.State()
	if err != nil {
		return err
	}
	_, err = io.WriteString(encoding.ReplaceUnsupported(locale.NewEncoder()).Writer(os.Stdout), state.Clipboard)
	return err
}
