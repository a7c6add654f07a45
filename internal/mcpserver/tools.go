package mcpserver

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tart-remote/internal/tools"
	"tart-remote/pkg/api"
	"tart-remote/pkg/desktop/steps"
)

// effect is what a tool may do, as a set.
type effect int

const (
	reads effect = 1 << iota
	destroys
	repeatable
	reachesOut
)

func (s *server) addTools(to *mcp.Server) error {
	return errors.Join(
		add(s, to, "vm_up", repeatable|reachesOut, (*call).up,
			"Boot a VM and make it ready for GUI work. A VM that does not exist is created with a unique name and is deleted once idle. "+
				`If the result says "still starting", call again.`),
		add(s, to, "vm_list", reads|repeatable, (*call).list,
			"List the host's VMs, with state and owner, and its snapshots."),
		add(s, to, "vm_down", destroys|repeatable, (*call).down,
			"Stop a VM, which frees its slot on the host, and optionally delete it."),
		add(s, to, "snapshot", destroys, (*call).snapshot,
			"Save the VM's state under a name, restore it (losing all changes since), or delete a snapshot. A macOS guest restarts."),
		add(s, to, "screenshot", reads|repeatable, (*call).screenshot,
			"See the screen. All coordinates, in every tool, are pixels of this image."),
		add(s, to, "elements", reads|repeatable, (*call).elements,
			"List a window's controls, one a line: ref, role, label, value, state, centre. Cheaper and more exact than a screenshot."),
		add(s, to, "text", reads|repeatable, (*call).text,
			"Read a window's text, or the clipboard."),
		add(s, to, "act", destroys|reachesOut, (*call).act,
			"Run input, wait and check steps in order, then return a screenshot. Stops at the first failure. Steps and their fields:\n"+steps.DescribeJSON()),
		add(s, to, "open", reachesOut, (*call).open,
			"Launch an app, or open a file or URL, in the guest's GUI session; or start IntelliJ IDEA (macOS)."),
		add(s, to, "exec", destroys|reachesOut, (*call).exec,
			"Run a shell command in the guest and return its output. Background jobs keep running. Start GUI apps with open instead."),
		add(s, to, "copy", destroys, (*call).copy,
			"Copy a file or folder between the working folder and the guest, as scp -r does."),
		add(s, to, "record", 0, (*call).record,
			"Start a video of the screen, stop it and save it, or save a still PNG. Other tools work meanwhile."),
	)
}

// onVM is the argument that every tool but vm_list has.
type onVM struct {
	VM *api.Name `json:"vm,omitempty"`
}

func (o onVM) vm() *api.Name { return o.VM }

type arguments interface{ vm() *api.Name }

func add[Args arguments](s *server, to *mcp.Server, name string, does effect, run func(*call, context.Context, Args) error, description string) error {
	stepSchema, err := steps.Schema()
	if err != nil {
		return err
	}
	schema, err := jsonschema.For[Args](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[steps.JSON]():     stepSchema,
		reflect.TypeFor[steps.Seconds]():  steps.SecondsSchema(),
		reflect.TypeFor[appArguments]():   appArgumentsSchema(),
		reflect.TypeFor[snapshotAction](): oneOf(saveSnapshot, restoreSnapshot, deleteSnapshot),
		reflect.TypeFor[recordAction]():   oneOf(startVideo, stopVideo, saveScreenshot),
		reflect.TypeFor[copyDirection]():  oneOf(push, pull),
	}})
	if err != nil {
		return err
	}
	tool := &mcp.Tool{Name: name, Description: description, InputSchema: tools.Published(schema), Annotations: &mcp.ToolAnnotations{
		ReadOnlyHint: does&reads != 0, DestructiveHint: new(does&destroys != 0),
		IdempotentHint: does&repeatable != 0, OpenWorldHint: new(does&reachesOut != 0),
	}}
	// The SDK's typed handlers would check the arguments strictly, and add
	// structuredContent, for which clients drop the images and text.
	to.AddTool(tool, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		args, err := tools.Decode[Args](schema, request.Params.Arguments)
		vm := args.vm()
		if err == nil && does&destroys != 0 && vm != nil && strings.TrimSpace(string(*vm)) == "" {
			err = api.Errorf(api.Usage, "nothing was done: vm is empty").WithFix("name the VM, or leave vm out to use that of the last vm_up")
		}
		c := &call{server: s, tool: name, request: request, target: s.target(vm)}
		return c.answer(ctx, func(ctx context.Context) error {
			if err != nil {
				return err
			}
			return run(c, ctx, args)
		}), nil
	})
	return nil
}

func oneOf[T ~string](choices ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}
