package mac

import (
	"errors"
	"fmt"
	"os"

	"tart-remote/internal/helper/tree"
	"tart-remote/pkg/api"
)

// axError is an AXError.
type axError int32

const (
	axCannotComplete axError = -25204 // the app did not answer in time
	axDisabled       axError = -25211 // the helper has no grant
)

// fatal turns the codes that end a walk into an error. The others only mean that
// an element lacks an attribute, or has gone.
func (e axError) fatal() error {
	switch e {
	case axCannotComplete:
		return errors.New("the app does not answer")
	case axDisabled:
		return api.Errorf(api.Failed, "macOS refuses the helper the accessibility tree").WithFix(grantFix)
	}
	return nil
}

// element is an AXUIElement that elements holds.
type element struct {
	ref    ref
	serial int
}

func (e element) identity() string { return fmt.Sprintf("ax:%d:%d", os.Getpid(), e.serial) }

// elements keeps each element that walks have met. AX has no name for one, so
// only a held copy can tell that a later element is the same.
type elements struct {
	byHash  map[uint64][]element
	count   int
	serial  int
	strings map[string]ref
}

// maxElements is how many are held before all are dropped, and their refs go stale.
const maxElements = 50_000

// keep retains a value, if that is an element.
func (e *elements) keep(c *bindings, value ref) (element, bool) {
	if !c.is(value, c.AXUIElementGetTypeID) {
		return element{}, false
	}
	hash := c.CFHash(value)
	for _, known := range e.byHash[hash] {
		if c.CFEqual(known.ref, value) {
			return known, true
		}
	}
	if e.byHash == nil {
		e.byHash = map[uint64][]element{}
	}
	e.count, e.serial = e.count+1, e.serial+1
	kept := element{c.CFRetain(value), e.serial}
	e.byHash[hash] = append(e.byHash[hash], kept)
	return kept, true
}

func (e *elements) drop(c *bindings) {
	for _, sameHash := range e.byHash {
		for _, known := range sameHash {
			c.CFRelease(known.ref)
		}
	}
	for _, name := range e.strings {
		c.CFRelease(name)
	}
	*e = elements{serial: e.serial}
}

// ax asks elements for their attributes, on the main thread.
type ax struct {
	*bindings
	held *elements
}

// name is an attribute's name, which the headers define as a macro and no symbol.
func (a ax) name(attribute string) ref {
	if a.held.strings == nil {
		a.held.strings = map[string]ref{}
	}
	if a.held.strings[attribute] == 0 {
		a.held.strings[attribute] = a.CFStringCreateWithCString(0, attribute, encodingUTF8)
	}
	return a.held.strings[attribute]
}

// attribute reads one value, which is zero if the element has none.
func attribute[T any](a ax, of element, name string, read func(ref) T) T {
	var value ref
	if a.AXUIElementCopyAttributeValue(of.ref, a.name(name), &value) != 0 {
		return read(0)
	}
	defer a.release(value)
	return read(value)
}

func (a ax) line(value ref) string { return a.text(value, tree.MaxLine) }

func (a ax) boolean(value ref) bool { return a.integer(value) == 1 }

// element gives the zero element for any other value.
func (a ax) element(value ref) element {
	kept, _ := a.held.keep(a.bindings, value)
	return kept
}

// attributes reads many values in one round trip, and passes them to use. One that the element
// lacks is an error value, which every reader takes for none.
func (a ax) attributes(of element, names []string, use func(map[string]ref)) axError {
	keys := make([]ref, len(names))
	for i, name := range names {
		keys[i] = a.name(name)
	}
	request := a.CFArrayCreate(0, &keys[0], int64(len(keys)), a.ArrayCallbacks)
	defer a.CFRelease(request)
	var reply ref
	if code := a.AXUIElementCopyMultipleAttributeValues(of.ref, request, 0, &reply); code != 0 {
		return code
	}
	defer a.release(reply)
	values := map[string]ref{}
	for i, value := range a.list(reply) {
		values[names[min(i, len(names)-1)]] = value
	}
	use(values)
	return 0
}

// children reads one more than tree.MaxChildren at most.
func (a ax) children(of element, name string) ([]element, axError) {
	var array ref
	if code := a.AXUIElementCopyAttributeValues(of.ref, a.name(name), 0, tree.MaxChildren+1, &array); code != 0 {
		return nil, code
	}
	defer a.release(array)
	var children []element
	for _, value := range a.list(array) {
		if child, ok := a.held.keep(a.bindings, value); ok {
			children = append(children, child)
		}
	}
	return children, 0
}

func (a ax) application(pid int) element {
	app := a.AXUIElementCreateApplication(int32(pid))
	defer a.release(app)
	return a.element(app)
}

// system is the system-wide element, whose timeout holds for all the others.
func (a ax) system() element {
	const seconds = 2 // a hung app would otherwise hold the main thread for longer
	system := a.AXUIElementCreateSystemWide()
	defer a.release(system)
	a.AXUIElementSetMessagingTimeout(system, seconds)
	return a.element(system)
}
