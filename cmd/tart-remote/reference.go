package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

// commandReference is docs/commands.md, in the order in which families lists
// the commands.
func commandReference(app *cli.App) (string, error) {
	var page strings.Builder
	fmt.Fprintf(&page, "# Commands\n\n<!-- Generated: go run ./cmd/tart-remote manual markdown > docs/commands.md -->\n\n%s\n\n## Anywhere\n", overview)
	writeFlagTable(&page, app.Flags)
	category := ""
	for _, entry := range app.Commands {
		if entry.Category != category {
			category = entry.Category
			fmt.Fprintf(&page, "\n## %s\n", category)
		}
		usage := strings.TrimSpace(strings.Join(entry.Names(), ", ") + " " + entry.ArgsUsage)
		fmt.Fprintf(&page, "\n### `%s`\n\n%s%s.\n", usage, strings.ToUpper(entry.Usage[:1]), entry.Usage[1:])
		if entry.Description != "" {
			fmt.Fprintf(&page, "\n%s\n", entry.Description)
		}
		writeFlagTable(&page, entry.Flags)
	}
	return page.String(), nil
}

func writeFlagTable(page *strings.Builder, flags []cli.Flag) {
	if len(flags) > 0 {
		page.WriteString("\n| Flag | Meaning |\n|---|---|\n")
	}
	for _, flag := range flags {
		form, meaning, _ := strings.Cut(strings.ReplaceAll(flag.String(), "|", `\|`), "\t")
		fmt.Fprintf(page, "| `%s` | %s |\n", form, meaning)
	}
}
