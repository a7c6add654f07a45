package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"
	"howett.net/plist"

	"tart-remote/internal/standin/tool"
)

func init() { tool.Register("/usr/bin/defaults", tool.Both, defaults) }

// dictionary is a property list's.
type dictionary = map[string]any

const dateLayout = "2006-01-02 15:04:05 -0700"

func readPlist(file string) (dictionary, error) {
	values := dictionary{}
	data, err := os.ReadFile(file)
	if err == nil {
		_, err = plist.Unmarshal(data, &values)
	}
	return values, err
}

// writePlist writes XML: the library's binary form cannot hold the year 3024.
func writePlist(file string, values dictionary) error {
	data, err := plist.Marshal(values, plist.XMLFormat)
	return errors.Join(err, os.MkdirAll(path.Dir(file), 0o755), renameio.WriteFile(file, data, 0o644))
}

func domainFile(domain string, currentHost bool) string {
	folder := path.Join(tool.Machine().Home(), "Library/Preferences")
	if os.Geteuid() == 0 {
		folder = "/var/root/Library/Preferences"
	}
	if currentHost {
		folder += "/ByHost"
	}
	if slices.Contains([]string{"-g", "-globalDomain", "NSGlobalDomain"}, domain) {
		domain = ".GlobalPreferences"
	}
	if !path.IsAbs(domain) {
		domain = path.Join(folder, domain)
	}
	return strings.TrimSuffix(domain, ".plist") + ".plist"
}

func defaults(args []string) error {
	currentHost := len(args) > 0 && args[0] == "-currentHost"
	if currentHost {
		args = args[1:]
	}
	if len(args) < 2 {
		return tool.Unmodelled("%q", args)
	}
	verb, domain, args := args[0], args[1], args[2:]
	file := domainFile(domain, currentHost)
	values, err := readPlist(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	switch {
	case verb == "write" && len(args) >= 2:
		if values[args[0]], err = parseValue(values[args[0]], args[1:]); err != nil {
			return err
		}
	case verb == "read" && len(args) == 0 && err == nil:
		fmt.Println(describe(values, ""))
		return nil
	case verb != "read" && verb != "delete" || len(args) > 1 || len(args) == 0 && err == nil:
		return tool.Unmodelled("%s %q", verb, args)
	case len(args) == 0:
		return tool.Exit(1, "Domain %s does not exist", domain)
	case values[args[0]] == nil:
		return tool.Exit(1, "The domain/default pair of (%s, %s) does not exist", domain, args[0])
	case verb == "read":
		fmt.Println(describe(values[args[0]], ""))
		return nil
	default:
		delete(values, args[0])
	}
	if writePlist(file, values) != nil {
		return tool.Exit(1, "Could not write domain %s; exiting", domain)
	}
	return nil
}

// parseValue reads all of the words as one value. Without a type, a word is a string.
func parseValue(old any, words []string) (any, error) {
	switch kind := words[0]; kind {
	case "-dict", "-dict-add":
		values, ok := old.(dictionary)
		if !ok || kind == "-dict" {
			values = dictionary{}
		}
		for words = words[1:]; len(words) > 0; {
			var err error
			key := words[0]
			if values[key], words, err = parseScalar(words[1:]); err != nil {
				return nil, err
			}
		}
		return values, nil
	case "-array":
		values := []any{}
		for words = words[1:]; len(words) > 0; {
			value, rest, err := parseScalar(words)
			if err != nil {
				return nil, err
			}
			values, words = append(values, value), rest
		}
		return values, nil
	}
	value, rest, err := parseScalar(words)
	if err == nil && len(rest) > 0 {
		err = tool.Exit(255, "Unexpected argument %s; leaving defaults unchanged.", rest[0])
	}
	return value, err
}

func parseScalar(words []string) (value any, rest []string, err error) {
	if len(words) > 0 && !strings.HasPrefix(words[0], "-") {
		return words[0], words[1:], nil
	}
	if len(words) < 2 {
		return nil, nil, tool.Exit(255, "Command line interface to a user's defaults: a value is missing")
	}
	switch text := words[1]; words[0] {
	case "-string":
		value = text
	case "-int", "-integer":
		value, err = strconv.Atoi(text)
	case "-float":
		value, err = strconv.ParseFloat(text, 64)
	case "-date":
		value, err = time.Parse(dateLayout, text)
	case "-bool", "-boolean":
		value, err = strconv.ParseBool(strings.NewReplacer("yes", "true", "no", "false").Replace(strings.ToLower(text)))
	default:
		err = tool.Unmodelled("the type %s", words[0])
	}
	return value, words[2:], err
}

// describe prints a value as `defaults read` does.
func describe(value any, indent string) string {
	var lines []string
	switch value := value.(type) {
	case bool:
		return map[bool]string{false: "0", true: "1"}[value]
	case dictionary:
		for key, item := range value {
			lines = append(lines, fmt.Sprintf("%s    %s = %s;\n", indent, quoted(key), describe(item, indent+"    ")))
		}
		slices.Sort(lines)
		return "{\n" + strings.Join(lines, "") + indent + "}"
	case []any:
		for _, item := range value {
			lines = append(lines, indent+"    "+describe(item, indent+"    "))
		}
		return "(\n" + strings.Join(lines, ",\n") + "\n" + indent + ")"
	case time.Time:
		return describe(value.UTC().Format(dateLayout), indent)
	case string:
		if indent != "" {
			return quoted(value)
		}
	}
	return fmt.Sprint(value)
}

func quoted(text string) string {
	if text == "" || strings.ContainsAny(text, " ./-:+_") {
		return strconv.Quote(text)
	}
	return text
}
