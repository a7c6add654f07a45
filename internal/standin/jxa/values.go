package jxa

import (
	"fmt"
	"reflect"

	"github.com/dop251/goja"
)

// cfRef is a Core Foundation value. A script gets it as a Ref, which it must cast to use as an object.
type cfRef struct{ value any }

// out is a parameter through which a function returns something. It is nil for null.
type out *any

// The C structs.
type (
	point struct{ X, Y float64 }
	size  struct{ Width, Height float64 }
	rect  struct {
		Origin point
		Size   size
	}
	nsRange struct{ Location, Length int }
)

// toJS converts a result. Integers of 64 bits arrive as strings, as they do on a Mac.
func (b *bridge) toJS(value any) goja.Value {
	switch value := value.(type) {
	case goja.Value:
		return value
	case bool, int, float64, point, rect, nsRange:
		return b.js.ToValue(value)
	case uint64:
		return b.js.ToValue(fmt.Sprint(value))
	case cfRef:
		return b.js.NewDynamicObject(&reference{bridge: b, value: value.value})
	}
	return b.object(value)
}

// toGo converts an argument.
func (b *bridge) toGo(function string, arg goja.Value, want reflect.Type) reflect.Value {
	converted := reflect.New(want).Elem()
	switch want {
	case reflect.TypeFor[out]():
		switch place := arg.Export().(type) {
		case *reference:
			converted.Set(reflect.ValueOf(out(&place.value)))
		case *object:
			converted.Set(reflect.ValueOf(out(&place.value)))
		}
		return converted
	case reflect.TypeFor[int](), reflect.TypeFor[uint64](), reflect.TypeFor[float64](), reflect.TypeFor[bool](),
		reflect.TypeFor[point](), reflect.TypeFor[nsRange]():
		if arg.Export() == nil || b.js.ExportTo(arg, converted.Addr().Interface()) != nil {
			panic(b.js.NewTypeError("%s: %s is not of the type %s", function, arg, want))
		}
		return converted
	}
	if value := b.wrap(arg); value != nil {
		if !reflect.TypeOf(value).AssignableTo(want) {
			panic(b.js.NewTypeError("%s: an argument has the incompatible type %T", function, value))
		}
		converted.Set(reflect.ValueOf(value))
	}
	return converted
}

// wrap makes an Objective-C value of a script's.
func (b *bridge) wrap(value goja.Value) any {
	if value == nil {
		return nil
	}
	return wrapExported(value.Export())
}

func wrapExported(value any) any {
	switch value := value.(type) {
	case nil:
		return nil
	case *object:
		return value.value
	case *reference:
		return value.value
	case string:
		return nsString(value)
	case []any:
		array := nsArray{}
		for _, element := range value {
			array = append(array, wrapExported(element))
		}
		return array
	case map[string]any:
		dictionary := nsDictionary{}
		for key, element := range value {
			dictionary[key] = wrapExported(element)
		}
		return dictionary
	}
	return nsNumber{value}
}

// unwrap makes a script's value of a string, number, array or dictionary, and leaves a Ref as it is.
func (b *bridge) unwrap(wrapped goja.Value, deep bool) goja.Value {
	found, ok := wrapped.Export().(*object)
	if !ok {
		return wrapped
	}
	element := func(value any) goja.Value {
		if deep {
			return b.unwrap(b.object(value), true)
		}
		return b.object(value)
	}
	switch value := found.value.(type) {
	case nil:
		return goja.Undefined()
	case nsString:
		return b.js.ToValue(string(value))
	case nsNumber:
		return b.js.ToValue(value.value)
	case nsArray:
		var elements []any
		for _, item := range value {
			elements = append(elements, element(item))
		}
		return b.js.NewArray(elements...)
	case nsDictionary:
		dictionary := b.js.NewObject()
		for key, item := range value {
			check(dictionary.Set(key, element(item)))
		}
		return dictionary
	}
	return wrapped
}
