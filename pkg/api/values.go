package api

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ParseNumber reads a whole number from least to most.
func ParseNumber(text string, least, most int) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < least || n > most {
		return 0, Errorf(Usage, "%q is not a whole number from %d to %d", text, least, most)
	}
	return n, nil
}

var timeAndUnit = regexp.MustCompile(`([\d.]+) *([a-z]+) *`)

// ParseDuration reads a time above zero, such as 90s, 20 min or 1d12h. A bare number
// counts seconds.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	d, err := time.ParseDuration(timeAndUnit.ReplaceAllStringFunc(text, inGoUnits))
	if err != nil && strings.Trim(text, "0123456789.") == "" {
		d, err = time.ParseDuration(text + "s")
	}
	if err != nil || d <= 0 {
		return 0, Errorf(Usage, "%q is not a length of time such as 30s, 20m, 2h or 1d", text)
	}
	return d, nil
}

// inGoUnits rewrites a match of timeAndUnit for time.ParseDuration.
func inGoUnits(match string) string {
	parts := timeAndUnit.FindStringSubmatch(match)
	number, unit := parts[1], parts[2]
	switch strings.TrimSuffix(unit, "s") {
	case "sec", "second", "min", "minute", "hr", "hour":
		return number + unit[:1]
	case "d", "day":
		if days, err := strconv.ParseFloat(number, 64); err == nil {
			return strconv.FormatFloat(24*days, 'f', -1, 64) + "h"
		}
	}
	return number + unit
}

// CheckChoice refuses a name that is not among choices. what is a noun with its
// article, such as "a button".
func CheckChoice[Name ~string](what string, name Name, choices ...Name) error {
	if slices.Contains(choices, name) {
		return nil
	}
	return Errorf(Usage, "%.40q is not %s", name, what).WithFix("use one of %v", choices)
}

// CheckRange refuses a value below least or above most.
func CheckRange[Number ~int | ~int64](what string, value, least, most Number) error {
	if value < least || value > most {
		return Errorf(Usage, "%s is %v, and must be from %v to %v", what, value, least, most)
	}
	return nil
}
