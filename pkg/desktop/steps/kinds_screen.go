package steps

import (
	"errors"
	"strings"
	"time"

	"tart-remote/pkg/api"
)

// DefaultWaitTimeout is how long a wait lasts at most.
const DefaultWaitTimeout = 30 * time.Second

func screenKinds() []*Kind {
	return []*Kind{{
		// OUT is a file of the caller's, and so is no field of the step.
		Field: "Screenshot", Command: "screenshot", Effect: Reads, Usage: "[OUT]",
		CommandLineOnly: true, // models have a tool for it
		Summary:         "take a picture of the screen",
		Details: "A pixel of the picture is the point that `click` takes. With - or no OUT, the\n" +
			"picture goes to stdout; otherwise the saved path does.",
		Examples: []api.Step{
			{Screenshot: &api.Screenshot{Native: true, Region: &api.Rect{X: 100, Y: 50, Width: 400, Height: 300}, Format: api.PNG}},
			{Screenshot: &api.Screenshot{Fit: api.Size{Width: 1280, Height: 800}, Format: api.JPEG, Settle: true}},
		},
		define: defineAs(func(f *form, shot *api.Screenshot) {
			f.add(
				field{name: "native", value: switchValue(&shot.Native), help: "keep the display's own pixels, which may be finer than points"},
				field{name: "region", value: regionValue(&shot.Region), help: "take only the part `X,Y,W,H`, in points"},
				field{name: "fit", value: sizeValue(&shot.Fit), help: "shrink the picture to fit `WxH`"},
				field{
					name: "format", value: formatValue(&shot.Format),
					help: "the `FORMAT`, png or jpeg", defaultHelp: "jpeg if OUT ends in .jpg or .jpeg, else png",
				},
				field{name: "settle", value: switchValue(&shot.Settle), help: "first give the screen up to two seconds to stop changing"},
			)
		}),
	}, {
		Field: "Wait", Command: "wait", Effect: Waits, Usage: "--text TEXT | --gone TEXT | --window TITLE | --stable",
		Summary: "wait for a text to appear or disappear, for a window, or for the screen to stop changing",
		Details: "It returns at once if the condition already holds, and exits 5 on a timeout. A text is\n" +
			"whole words and whole numbers, in any visible window. A blinking caret is not a change.",
		JSONHelp: "text (whole words to appear), gone (to vanish), window, or none (a still screen)",
		Examples: []api.Step{
			{Wait: &api.Wait{Text: "Save As"}},
			{Wait: &api.Wait{Gone: "Installing", Timeout: 90 * time.Second}},
			{Wait: &api.Wait{Window: "Users"}},
			{Wait: &api.Wait{Stable: true}},
		},
		define: defineAs(defineWait),
	}}
}

func defineWait(f *form, wait *api.Wait) {
	f.add(
		field{name: "text", value: labelValue(&wait.Text), help: "until this `TEXT` is on the screen"},
		field{name: "gone", value: labelValue(&wait.Gone), help: "until this `TEXT` is not on the screen"},
		field{name: "window", value: labelValue(&wait.Window), help: "until a window shows whose title holds these `WORDS`"},
		field{name: "stable", value: switchValue(&wait.Stable), help: "until the screen has not changed for half a second"},
		timeoutField(&wait.Timeout, DefaultWaitTimeout, "give up after this `TIME`"),
	)
	conditions := func() int { return countTrue(wait.Text != "", wait.Gone != "", wait.Window != "", wait.Stable) }
	f.onParse(func(in parsed) error {
		if conditions() == 0 && !in.fromJSON {
			return errors.New("wait needs --text TEXT, --gone TEXT, --window TITLE or --stable")
		}
		wait.Stable = wait.Stable || conditions() == 0
		return nil
	})
	f.onCheck(func() error {
		if conditions() != 1 {
			return errors.New("a wait takes exactly one condition: text, gone, window or stable")
		}
		return nil
	})
}

func regionValue(p **api.Rect) value {
	return scalar(p, pointerTo(api.ParseRect), (*api.Rect).String).checkedBy(func() error {
		if region := *p; region != nil && (region.Width <= 0 || region.Height <= 0) {
			return api.Errorf(api.Usage, "the region %s is empty", region)
		}
		return nil
	})
}

func sizeValue(p *api.Size) value {
	v := scalar(p, api.ParseSize, api.Size.String)
	v.schema = respelled("string", respellSize)
	return v.checkedBy(func() error {
		if p.Width < 0 || p.Height < 0 {
			return api.Errorf(api.Usage, "the size %s is negative", *p)
		}
		return nil
	})
}

// formatValue also takes jpg.
func formatValue(p *api.Format) value {
	v := choiceValue(p, "format", api.PNG, api.PNG, api.JPEG)
	parse := v.parse
	v.parse = func(text string) error {
		if strings.EqualFold(strings.TrimSpace(text), "jpg") {
			text = string(api.JPEG)
		}
		return parse(text)
	}
	return v
}
