package sshclient

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/kevinburke/ssh_config"

	"tart-remote/pkg/api"
)

const (
	defaultPort = "22"
	maxIncludes = 16
)

// hostConfig is what ssh's configuration says of one host.
//
// Only patterns come from package ssh_config. Its parser silently misreads
// Match, quotes, tabs and relative Includes, and so would pick the wrong host.
type hostConfig struct {
	req    Request
	alias  string
	values map[string][]string // by keyword in lower case
}

// readConfig takes a destination or a hop of ProxyJump: [ssh://][USER@]NAME[:PORT].
func readConfig(req Request, destination string) (*hostConfig, error) {
	h := &hostConfig{req: req, values: map[string][]string{}}
	h.alias = strings.TrimPrefix(strings.TrimSpace(destination), "ssh://")
	if at := strings.LastIndex(h.alias, "@"); at >= 0 {
		h.values["user"], h.alias = []string{h.alias[:at]}, h.alias[at+1:]
	}
	if address := (url.URL{Host: h.alias}); strings.Count(h.alias, ":") == 1 || strings.HasPrefix(h.alias, "[") {
		if h.alias = address.Hostname(); address.Port() != "" {
			h.values["port"] = []string{address.Port()}
		}
	}
	own := h.path("~/.ssh")
	if req.SSHConfig != "" {
		return h, h.read(req.SSHConfig, own, 0)
	}
	for _, file := range []string{own + "/config", "/etc/ssh/ssh_config"} {
		if err := h.read(file, filepath.Dir(file), 0); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return h, nil
}

var (
	configLine = regexp.MustCompile(`^\s*(\w+)(?:\s*=\s*|\s+)(.*?)\s*$`)
	comment    = regexp.MustCompile(`\s+#[^"']*$`)
)

// read takes the lines of a file that apply. Relative Includes are in folder.
func (h *hostConfig) read(file, folder string, depth int) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	applies := true
	for i, line := range strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n") {
		parts := configLine.FindStringSubmatch(line)
		if parts == nil {
			continue
		}
		keyword, words := strings.ToLower(parts[1]), parts[2:]
		if !strings.HasSuffix(keyword, "command") {
			words, err = shellquote.Split(comment.ReplaceAllString(parts[2], ""))
		}
		switch {
		case err != nil:
		case keyword == "host":
			applies, err = matches(h.alias, words)
		case keyword == "match":
			applies, err = h.match(words)
		case applies && keyword == "include":
			err = h.include(words, folder, depth)
		case applies:
			h.set(keyword, words)
		}
		if err != nil {
			return api.Errorf(api.Usage, "the built-in SSH client cannot read %s, line %d: %w", file, i+1, err).
				WithFix("put OpenSSH's ssh on PATH, or name a simpler file with --ssh-config")
		}
	}
	return nil
}

func (h *hostConfig) include(patterns []string, folder string, depth int) error {
	if depth == maxIncludes {
		return fmt.Errorf("more than %d files include each other", maxIncludes)
	}
	for _, pattern := range patterns {
		files, err := filepath.Glob(h.pathFrom(folder, pattern))
		for _, file := range files {
			err = cmp.Or(err, h.read(file, folder, depth+1))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func matches(name string, patterns []string) (bool, error) {
	var block ssh_config.Host
	for _, text := range patterns {
		pattern, err := ssh_config.NewPattern(text)
		if err != nil {
			return false, err
		}
		block.Patterns = append(block.Patterns, pattern)
	}
	return block.Matches(name), nil
}

func (h *hostConfig) match(words []string) (bool, error) {
	subjects := map[string]string{"host": h.name(), "originalhost": h.alias, "user": h.user(), "localuser": localUser(h.req)}
	for len(words) > 0 {
		criterion, negated := strings.CutPrefix(strings.ToLower(words[0]), "!")
		subject, known := subjects[criterion]
		holds, err := true, error(nil)
		switch {
		case criterion == "all":
			words = words[1:]
		case known && len(words) > 1:
			holds, err = matches(subject, strings.Split(words[1], ","))
			words = words[2:]
		default:
			err = fmt.Errorf("it does not know `Match %s`", words[0])
		}
		if err != nil || holds == negated {
			return false, err
		}
	}
	return true, nil
}

// set keeps a keyword's first value. Keys add up, and the first kind of proxy wins.
func (h *hostConfig) set(keyword string, words []string) {
	rival := map[string]string{"proxyjump": "proxycommand", "proxycommand": "proxyjump"}[keyword]
	if keyword == "identityfile" || h.values[keyword] == nil && h.values[rival] == nil {
		h.values[keyword] = append(h.values[keyword], words...)
	}
}

func (h *hostConfig) first(keyword string) string {
	if len(h.values[keyword]) == 0 {
		return ""
	}
	return h.values[keyword][0]
}

func (h *hostConfig) name() string {
	return strings.ToLower(strings.NewReplacer("%%", "%", "%h", h.alias).Replace(cmp.Or(h.first("hostname"), "%h")))
}

func (h *hostConfig) port() string { return cmp.Or(h.first("port"), defaultPort) }
func (h *hostConfig) user() string { return cmp.Or(h.first("user"), localUser(h.req)) }

func (h *hostConfig) proxy(keyword string) string {
	if strings.EqualFold(h.first(keyword), "none") {
		return ""
	}
	return h.first(keyword)
}

func (h *hostConfig) paths(keyword string, defaults ...string) []string {
	if len(h.values[keyword]) > 0 {
		defaults = h.values[keyword]
	}
	paths := slices.Clone(defaults)
	for i := range paths {
		paths[i] = h.path(paths[i])
	}
	return paths
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

func (h *hostConfig) path(text string) string { return h.pathFrom(h.req.Dir, text) }

// pathFrom expands ~, ${VARIABLE} and tokens. A relative path starts in folder.
func (h *hostConfig) pathFrom(folder, text string) string {
	if rest, ok := strings.CutPrefix(text, "~/"); ok {
		text = "%d/" + rest
	}
	text = variable.ReplaceAllStringFunc(h.expand(text), func(name string) string { return os.Expand(name, h.req.getenv) })
	if filepath.IsAbs(text) {
		return text
	}
	return filepath.Join(folder, text)
}

func (h *hostConfig) expand(text string) string {
	return strings.NewReplacer("%%", "%", "%h", h.name(), "%n", h.alias, "%p", h.port(), "%r", h.user(),
		"%d", h.req.getenv("HOME"), "%u", localUser(h.req), "%i", strconv.Itoa(os.Getuid())).Replace(text)
}

func localUser(req Request) string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return req.getenv("USER")
}
