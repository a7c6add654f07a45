package main

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"tart-remote/pkg/api"
)

// textFlag is a flag with a value, which the functions below read. The word in
// backquotes in usage names the value in help. Numbers are text flags too,
// because the library would read 010 as 8.
func textFlag(name, usage string, variables ...string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Usage: usage, EnvVars: variables}
}

// switchFlag is a flag with no value.
func switchFlag(name, usage string, variables ...string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Usage: usage, EnvVars: variables, DisableDefaultText: true}
}

// setting is a flag's or its variable's value, without the spaces and the
// carriage return that a file of variables leaves.
func setting(c *cli.Context, name string) string { return strings.TrimSpace(c.String(name)) }

// parseFlag parses a flag's value into *value, which an absent flag leaves alone.
// Join the errors of several with cmp.Or.
func parseFlag[T any](c *cli.Context, name string, value *T, parse func(string) (T, error)) error {
	text := setting(c, name)
	if text == "" {
		return nil
	}
	parsed, err := parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", flagLabel(c, name), err)
	}
	*value = parsed
	return nil
}

// flagLabel names a flag and its variable, since either may be at fault.
func flagLabel(c *cli.Context, name string) string {
	if flag, _ := findFlag(c.Command.Flags, "--"+name); flag != nil {
		if text, ok := flag.(*cli.StringFlag); ok && len(text.EnvVars) > 0 {
			return fmt.Sprintf("--%s (%s)", name, text.EnvVars[0])
		}
	}
	return "--" + name
}

// between parses a whole number from least to most.
func between(least, most int) func(string) (int, error) {
	return func(text string) (int, error) { return api.ParseNumber(text, least, most) }
}

// oneOf parses one of choices, in any letter case.
func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(text string) (T, error) { return api.ParseChoice("the value", text, choices...) }
}

// byteUnit is a unit of size. Its first letter also stands for it, with B or without.
type byteUnit string

const (
	mebibytes byteUnit = "MiB"
	gibibytes byteUnit = "GiB"
)

var sizeInBytes = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(?:([KMGT])(?:I?B|I)?)?$`)

// parseBytes reads a size such as 8G as a whole number of unit, in which a bare number is.
func parseBytes(text string, unit byteUnit, most int) (int, error) {
	parts := sizeInBytes.FindStringSubmatch(strings.ToUpper(text))
	if parts == nil {
		return 0, api.Errorf(api.Usage, "%q is not a size such as 8G, or a number of %s", text, unit)
	}
	const prefixes = "KMGT"
	own := string(unit[:1])
	number, _ := strconv.ParseFloat(parts[1], 64) // too large a number is infinite
	number = math.Ldexp(number, 10*(strings.Index(prefixes, cmp.Or(parts[2], own))-strings.Index(prefixes, own)))
	switch {
	case number != math.Trunc(number):
		return 0, api.Errorf(api.Usage, "%q is not a whole number of %s", text, unit)
	case number < 1 || number > float64(most):
		return 0, api.Errorf(api.Usage, "%q must be from 1 to %d %s", text, most, unit)
	}
	return int(number), nil
}

// parseTTL takes no bare number: one that was meant as minutes would cost a VM.
func parseTTL(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
		return 0, api.Errorf(api.Usage, "%q needs a unit, as in 90s, 30m or 2h", text)
	}
	return api.ParseDuration(text)
}

func parseName(text string) (api.Name, error) {
	name := api.Name(strings.TrimSpace(text))
	return name, name.Check()
}
