package webview

import (
	"time"

	"tart-remote/internal/agent"
	"tart-remote/internal/codegen"
	"tart-remote/internal/takeover"
	"tart-remote/pkg/api"
)

// page/protocol.d.ts declares these messages for the page. Frames are binary; see encodeFrame.

// greeting is the page's first message.
type greeting struct {
	Token string `json:"token"`
	// VM is empty for the one that the command named.
	VM api.Name `json:"vm"`
}

// request is any later message of the page's.
type request struct {
	Type requestType `json:"type"`
	// ID comes back in the reply, for the types that have one.
	ID int `json:"id"`

	At        *api.Point           `json:"at"`
	Text      string               `json:"text"`
	Key       api.Key              `json:"key"`
	Modifiers []api.Key            `json:"modifiers"`
	Action    takeover.MouseAction `json:"action"`
	Button    api.Button           `json:"button"`
	Wheel     api.Direction        `json:"wheel"`
	// Slack is how many points the mouse may slip within a click.
	Slack int `json:"slack"`

	// On is for switchRecording and setSecret.
	On    bool `json:"on"`
	Block int  `json:"block"`

	Run     agent.ID      `json:"run"`
	Command agent.Command `json:"command"`
}

type requestType string

// These only read. A read-only server refuses every other.
const (
	frameDrawn requestType = "drawn"
	inspect    requestType = "inspect"
	listVMs    requestType = "vms"
)

const (
	mouseInput    requestType = "mouse"
	keyInput      requestType = "key"
	textInput     requestType = "text"
	pasteInput    requestType = "paste"
	takeControl   requestType = "take"
	handBack      requestType = "handBack"
	readClipboard requestType = "clipboard"
	steerRun      requestType = "steer"

	switchRecording requestType = "record"
	readScript      requestType = "script"
	clearRecording  requestType = "clear"
	removeBlock     requestType = "remove"
	removeWait      requestType = "removeWait"
	setSecret       requestType = "secret"
	addExpect       requestType = "expect"
	addHover        requestType = "hover"
	addOpen         requestType = "open"
)

// event is a message to the page. One field is set.
type event struct {
	Welcome    *welcome        `json:"welcome,omitzero"`
	Outage     *outage         `json:"outage,omitzero"`
	Control    controller      `json:"control,omitzero"`
	Activities []activity      `json:"activities,omitzero"`
	Run        *runState       `json:"run,omitzero"`
	Script     *codegen.Script `json:"script,omitzero"`
	// Behind says whether the person's input has been on its way for a while.
	Behind *bool    `json:"behind,omitzero"`
	Notice *problem `json:"notice,omitzero"`
	Reply  *reply   `json:"reply,omitzero"`
}

type welcome struct {
	VM       api.Name `json:"vm"`
	Host     string   `json:"host"`
	ReadOnly bool     `json:"readOnly"`
}

type problem struct {
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// problemOf is nil for no error.
func problemOf(err error) *problem {
	if err == nil {
		return nil
	}
	failure := api.AsError(err)
	return &problem{Message: failure.Describe(), Fix: failure.Fix}
}

// outage says why there is no picture. The next frame ends it.
type outage struct {
	Cause outageCause `json:"cause"`
	problem
}

type outageCause string

const (
	vmStopped    outageCause = "stopped"
	vmRefused    outageCause = "refused"
	linkLost     outageCause = "link"
	screenFailed outageCause = "screen"
)

type controller string

const (
	byAgents controller = "agents"
	byYou    controller = "you"
	byOther  controller = "other"
)

type activity struct {
	ID      string    `json:"id"`
	Command string    `json:"command"`
	PID     int       `json:"pid"`
	Line    string    `json:"line"`
	Began   time.Time `json:"began"`
	// Milliseconds is nil while it runs.
	Milliseconds  *int64      `json:"milliseconds"`
	Marks         []api.Point `json:"marks"`
	Failure       *problem    `json:"failure"`
	NeedsApproval bool        `json:"needsApproval"`
}

type runState struct {
	// Report is nil if the VM has no run.
	Report *agent.Report `json:"report"`
}

// reply has a Failure, or else the field that goes with its request, if one does.
type reply struct {
	ID         int         `json:"id"`
	Failure    *problem    `json:"failure,omitzero"`
	Inspection *inspection `json:"inspection,omitzero"`
	VMs        []vmRow     `json:"vms,omitzero"`
	Text       string      `json:"text,omitzero"`
}

type inspection struct {
	Count    int       `json:"count"`
	Gap      string    `json:"gap"`
	Controls []control `json:"controls"`
}

type control struct {
	api.Element
	Locator  string   `json:"locator"`
	Fragile  string   `json:"fragile"`
	Commands []string `json:"commands"`
}

type vmRow struct {
	VM     api.Name  `json:"vm"`
	Owner  api.Owner `json:"owner"`
	State  api.State `json:"state"`
	MayUse bool      `json:"mayUse"`
}
