package tools

import (
	"cmp"
	"fmt"
	"image"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tart-remote/internal/standin/screen"
	"tart-remote/internal/standin/spec"
	"tart-remote/internal/standin/tcc"
	"tart-remote/internal/standin/tool"
)

func init() { tool.Register(spec.HomebrewBin+"/cliclick", 0, cliclick) }

// clicker is cliclick 5.1, with its pauses. Without the grant it warns, posts nothing and exits 0.
type clicker struct {
	desktop screen.Client
	trusted bool
	first   bool
	err     error
}

func cliclick(args []string) error {
	c := &clicker{trusted: tcc.Allows(tcc.Accessibility)}
	if !c.trusted {
		fmt.Fprint(os.Stderr, "WARNING: Accessibility privileges not enabled. Many actions may fail.\n"+
			"         Enable the checkbox for the containing app in:\n"+
			"         System Preferences → Security & Privacy → Accessibility\n")
	}
	flags, actions, err := tool.Getopt(args, "Vf:w:")
	switch {
	case err != nil:
		return err
	case flags.Has('V'):
		fmt.Println("cliclick 5.1, 2022-08-14")
		return nil
	case flags.Has('f'):
		if actions, err = readActions(flags['f']); err != nil {
			return tool.Exit(1, "There is no file at %s", flags['f'])
		}
	case len(actions) == 0:
		return tool.Exit(1, "You did not pass any commands as argument to cliclick.")
	}
	if c.desktop, err = screen.Dial(); err != nil {
		return err
	}
	wait, _ := strconv.Atoi(flags['w']) // as atoi does
	for i, action := range actions {
		if c.first = i == 0; !c.first {
			pause(max(wait, 100))
		}
		if err := c.perform(action); err != nil || c.err != nil {
			return cmp.Or(err, c.err)
		}
	}
	return nil
}

func pause(milliseconds int) { time.Sleep(time.Duration(milliseconds) * time.Millisecond) }

// readActions trims each line, so that text cannot end in a space.
func readActions(file string) ([]string, error) {
	data, err := os.ReadFile(file)
	if file == "-" {
		data, err = io.ReadAll(os.Stdin)
	}
	var actions []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			actions = append(actions, line)
		}
	}
	return actions, err
}

func (c *clicker) post(event screen.CGEvent) {
	if c.trusted && c.err == nil {
		c.err = c.desktop.Post(event)
	}
}

func (c *clicker) perform(action string) error {
	name, data, _ := strings.Cut(action, ":")
	switch name {
	case "c", "rc", "dc", "tc", "m", "dd", "dm", "du":
		return c.mouse(name, data)
	case "kd", "ku", "kp":
		return c.keys(name, data)
	case "t":
		return c.typeText(data)
	case "w":
		milliseconds, _ := strconv.Atoi(strings.TrimPrefix(data, "-")) // as intValue does
		if milliseconds == 0 {
			return tool.Exit(1, "Invalid or missing argument to command “w”: Expected number of milliseconds. Example: “w:50”")
		}
		pause(milliseconds)
		return nil
	case "p":
		state, err := c.desktop.State()
		if data == "" || data == "." {
			data = fmt.Sprintf("%d,%d", state.Pointer.X, state.Pointer.Y)
		}
		fmt.Println(data)
		return err
	case "cp":
		return tool.Unmodelled("cp:")
	}
	return tool.Exit(1, "Unrecognized action shortcut “%s” in “%s”", name, action)
}

var coordinates = regexp.MustCompile(`^(=?)([+-]?\d+),(=?)([+-]?\d+)$`)

// point reads x,y, where a sign means relative unless "=" precedes it.
func (c *clicker) point(name, data string) (image.Point, error) {
	state, err := c.desktop.State()
	if err != nil || data == "." {
		return state.Pointer, err
	}
	parts := coordinates.FindStringSubmatch(data)
	if parts == nil {
		return image.Point{}, tool.Exit(1, "Invalid argument “%s” to command “%s”: Expected two coordinates (separated by a comma) or “.”.", data, name)
	}
	axis := func(absolute, number string, current int) int {
		n, _ := strconv.Atoi(number) // the pattern has checked it
		if absolute == "" && strings.ContainsAny(number, "+-") {
			return current + n
		}
		return n
	}
	return image.Pt(axis(parts[1], parts[2], state.Pointer.X), axis(parts[3], parts[4], state.Pointer.Y)), nil
}

func (c *clicker) mouse(name, data string) error {
	at, err := c.point(name, data)
	if err != nil {
		return err
	}
	post := func(clicks int, types ...screen.EventType) {
		for _, kind := range types {
			c.post(screen.CGEvent{Type: kind, At: at, Clicks: clicks})
		}
	}
	if name == "dm" || name == "du" {
		post(1, screen.LeftDragged)
	} else {
		post(0, screen.Moved)
	}
	switch name {
	case "c":
		post(1, screen.LeftDown)
		pause(15)
		post(1, screen.LeftUp)
	case "rc":
		post(1, screen.RightDown)
		pause(15)
		post(1, screen.RightUp)
	case "dc", "tc": // a triple click is two clicks too
		post(1, screen.LeftDown, screen.LeftUp)
		pause(200)
		post(map[string]int{"dc": 2, "tc": 3}[name], screen.LeftDown, screen.LeftUp)
	case "dd":
		post(1, screen.LeftDown)
	case "du":
		post(1, screen.LeftUp)
	}
	return nil
}

func (c *clicker) keys(action, data string) error {
	if c.first {
		pause(45)
	}
	var codes []int
	for name := range strings.SplitSeq(data, ",") {
		code, known := screen.KeyCodes[strings.Replace(name, "num-enter", "enter", 1)]
		if !known || screen.IsModifier(name) == (action == "kp") {
			return tool.Exit(1, "Invalid key “%s” given as argument to command “%s”.", name, action)
		}
		codes = append(codes, code)
	}
	for _, code := range codes {
		pause(20)
		if action != "ku" {
			c.post(screen.CGEvent{Type: screen.KeyDown, Code: code})
		}
		if action != "kd" {
			c.post(screen.CGEvent{Type: screen.KeyUp, Code: code})
		}
	}
	return nil
}

// typeText skips what the layout has no key for.
func (c *clicker) typeText(text string) error {
	if text == "" {
		return tool.Exit(1, "Missing argument to command “t”: Expected a string. Examples: “t:Hello” or “t:'Hello world'”")
	}
	step := tool.Machine().Options.CharacterTime / 5
	for _, character := range text {
		code, modifiers, ok := screen.KeyFor(character)
		if !ok {
			fmt.Fprintf(os.Stderr, "Unable to get key code for %c\n", character)
			continue
		}
		for _, name := range modifiers {
			c.post(screen.CGEvent{Type: screen.KeyDown, Code: screen.KeyCodes[name]})
		}
		time.Sleep(2 * step)
		c.post(screen.CGEvent{Type: screen.KeyDown, Code: code})
		c.post(screen.CGEvent{Type: screen.KeyUp, Code: code})
		time.Sleep(2 * step)
		for _, name := range slices.Backward(modifiers) {
			c.post(screen.CGEvent{Type: screen.KeyUp, Code: screen.KeyCodes[name]})
		}
		time.Sleep(step)
	}
	return nil
}
