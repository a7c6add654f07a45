package jxa

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"tart-remote/internal/standin/tool"
)

// The frameworks. A function that the bridge has no description of needs ObjC.bindFunction.
const (
	foundation          = "Foundation"
	appKit              = "AppKit"
	coreGraphics        = "CoreGraphics"
	applicationServices = "ApplicationServices"
	vision              = "Vision"
	undescribed         = ""
)

// imports says what each ObjC.import brings.
var imports = map[string][]string{
	foundation: {}, coreGraphics: {coreGraphics}, vision: {vision},
	applicationServices: {applicationServices, coreGraphics},
	appKit:              {appKit, applicationServices, coreGraphics},
	"Cocoa":             {appKit, applicationServices, coreGraphics},
}

type symbol struct {
	framework string
	value     any
}

var symbols = map[string]symbol{}

// export makes values available as $.NAME.
func export(framework string, values map[string]any) {
	for name, value := range values {
		symbols[name] = symbol{framework, value}
	}
}

// bridge is $, ObjC and Ref.
type bridge struct {
	js       *goja.Runtime
	imported []string
	// bound has the result type of each function that was given to ObjC.bindFunction.
	bound map[string]string
}

func newBridge(js *goja.Runtime) *bridge {
	return &bridge{js: js, imported: []string{foundation}, bound: map[string]string{}}
}

func (b *bridge) install() error {
	wrap := b.js.ToValue(func(value goja.Value) goja.Value { return b.object(b.wrap(value)) }).ToObject(b.js)
	dollar := b.js.NewProxy(wrap, &goja.ProxyTrapConfig{
		Get: func(_ *goja.Object, name string, _ goja.Value) goja.Value { return b.lookUp(name) },
	})
	return cmp.Or(b.js.Set("$", dollar), b.js.Set("Ref", func() goja.Value { return b.js.NewDynamicObject(&reference{bridge: b}) }),
		b.js.Set("ObjC", map[string]any{
			"import":           b.importFramework,
			"bindFunction":     b.bindFunction,
			"registerSubclass": b.registerSubclass,
			"wrap":             wrap,
			"unwrap":           func(value goja.Value) goja.Value { return b.unwrap(value, false) },
			"deepUnwrap":       func(value goja.Value) goja.Value { return b.unwrap(value, true) },
			"castObjectToRef": func(value goja.Value) goja.Value {
				return b.js.NewDynamicObject(&reference{bridge: b, value: b.wrap(value)})
			},
			"castRefToObject": func(value goja.Value) goja.Value {
				ref, ok := value.Export().(*reference)
				if !ok {
					panic(b.js.NewTypeError("castRefToObject needs a Ref"))
				}
				return b.object(ref.value)
			},
		}))
}

func (b *bridge) importFramework(name string) {
	brought, ok := imports[name]
	if !ok {
		check(tool.Unmodelled("the framework %s", name))
	}
	b.imported = append(b.imported, brought...)
}

func (b *bridge) bindFunction(name string, signature []any) {
	function := reflect.TypeOf(symbols[name].value)
	if function == nil || function.Kind() != reflect.Func || len(signature) != 2 {
		check(tool.Unmodelled("$.%s", name))
	}
	if parameters, _ := signature[1].([]any); len(parameters) != function.NumIn() {
		panic(b.js.NewTypeError("%s takes %d arguments", name, function.NumIn()))
	}
	b.bound[name], _ = signature[0].(string)
}

func (b *bridge) lookUp(name string) goja.Value {
	found, ok := symbols[name]
	if !ok {
		check(tool.Unmodelled("$.%s", name))
	}
	result, bound := b.bound[name]
	value := reflect.ValueOf(found.value)
	switch {
	case !bound && !slices.Contains(b.imported, found.framework):
		return goja.Undefined()
	case value.Kind() != reflect.Func:
		return b.toJS(found.value)
	}
	return b.js.ToValue(func(call goja.FunctionCall) goja.Value {
		returned := b.call(name, value, call.Arguments)
		if ref, ok := returned.(cfRef); ok && result == "id" {
			returned = ref.value
		}
		return b.toJS(returned)
	})
}

func (b *bridge) call(name string, function reflect.Value, args []goja.Value) any {
	if len(args) != function.Type().NumIn() {
		panic(b.js.NewTypeError("%s: incorrect number of arguments", name))
	}
	in := make([]reflect.Value, len(args))
	for i, arg := range args {
		in[i] = b.toGo(name, arg, function.Type().In(i))
	}
	if out := function.Call(in); len(out) > 0 {
		return out[0].Interface()
	}
	return goja.Undefined()
}

// dynamic is the part of goja.DynamicObject that the bridge's objects have no use for.
type dynamic struct{}

func (dynamic) Has(string) bool    { return true }
func (dynamic) Delete(string) bool { return false }
func (dynamic) Keys() []string     { return nil }

// object is an Objective-C object, or nil.
type object struct {
	dynamic
	*bridge
	value any
}

func (b *bridge) object(value any) goja.Value {
	return b.js.NewDynamicObject(&object{bridge: b, value: value})
}

func capitalised(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

func (o *object) method(selector string) reflect.Value {
	method := reflect.ValueOf(o.value).MethodByName(capitalised(selector))
	if !method.IsValid() {
		check(tool.Unmodelled("the selector %s of %T", selector, o.value))
	}
	return method
}

// Get sends a selector that takes no arguments at once, as the bridge does.
func (o *object) Get(selector string) goja.Value {
	switch {
	case selector == "isNil":
		return o.js.ToValue(func() bool { return o.value == nil })
	case selector == "js":
		return o.unwrap(o.object(o.value), false)
	case selector == "toString" || selector == "valueOf":
		return o.js.ToValue(func() string { return "[id]" })
	case o.value == nil:
		return goja.Undefined()
	}
	method := o.method(selector)
	if method.Type().NumIn() == 0 {
		return o.toJS(o.call(selector, method, nil))
	}
	return o.js.ToValue(func(call goja.FunctionCall) goja.Value { return o.toJS(o.call(selector, method, call.Arguments)) })
}

func (o *object) Set(property string, value goja.Value) bool {
	o.call(property, o.method("set"+capitalised(property)), []goja.Value{value})
	return true
}

// reference is a Ref: a Core Foundation value, or a place for a function to put one.
type reference struct {
	dynamic
	*bridge
	value any
}

func (r *reference) Get(key string) goja.Value {
	if key != "0" {
		return goja.Undefined()
	}
	return r.toJS(r.value)
}

func (*reference) Set(string, goja.Value) bool { return false }
