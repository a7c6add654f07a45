package desktop

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"sync"

	"github.com/google/renameio/v2"

	"tart-remote/pkg/api"
)

// keptRefs is how many of the latest listed controls can still be clicked.
const keptRefs = 5000

// refs numbers the controls that were listed. A control keeps its number from
// one listing to the next, and no number is given twice.
type refs struct {
	// file holds reserved, at which the next supervisor starts.
	file string

	mu                      sync.Mutex
	issued, reserved, clock int
	known                   map[refKey]listed
}

// next gives a new number. It writes the file once in a hundred times.
func (r *refs) next() api.Ref {
	if r.issued == r.reserved {
		noted, _ := os.ReadFile(r.file)
		if earlier, err := strconv.Atoi(string(noted)); err == nil {
			r.issued = max(r.issued, earlier)
		}
		r.reserved = r.issued + 100
		_ = renameio.WriteFile(r.file, []byte(strconv.Itoa(r.reserved)), 0o600) // a full disk must not stop a listing
	}
	r.issued++
	return api.Ref(fmt.Sprintf("@e%d", r.issued))
}

// refKey is what must be unchanged for a ref to stay valid.
type refKey struct {
	from           origin
	identity, name string
	role           api.Role
	// frame identifies text found by OCR, which has no identity.
	frame api.Rect
}

type listed struct {
	ref api.Ref
	at  int
	// window is the identity of the control's window. title is set if the listing named that window.
	window, title string
	// locator and anchor are as in the Naming that a trace has written for the ref, if one has.
	locator, anchor api.Locator
}

func refKeyOf(node Node, from origin) refKey {
	r := refKey{from: from, identity: node.Identity, role: node.Role, name: node.Label}
	if node.Identity == "" {
		r.frame = node.Frame
	}
	return r
}

// is reports whether a node of a later reading is the same control.
func (r refKey) is(node Node) bool { return refKeyOf(node, r.from) == r }

// issue gives a node its ref. entry says where the node is.
func (r *refs) issue(node Node, from origin, entry listed) api.Ref {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known == nil {
		r.known = map[refKey]listed{}
	}
	key := refKeyOf(node, from)
	if entry.ref = r.known[key].ref; entry.ref == "" {
		entry.ref = r.next()
	}
	r.clock++
	entry.at, entry.locator, entry.anchor = r.clock, r.known[key].locator, r.known[key].anchor
	r.known[key] = entry
	if len(r.known) > 2*keptRefs {
		maps.DeleteFunc(r.known, func(_ refKey, old listed) bool { return old.at <= r.clock-keptRefs })
	}
	return entry.ref
}

func (r *refs) lookUp(ref api.Ref) (refKey, listed, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, entry := range r.known {
		if entry.ref == ref {
			return key, entry, nil
		}
	}
	return refKey{}, listed{}, errStale(ref, "no recent listing of this desktop has it")
}

func (r *refs) noteNaming(key refKey, naming Naming) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if entry, known := r.known[key]; known {
		entry.locator, entry.anchor = naming.Locator, naming.Anchor
		r.known[key] = entry
	}
}

func (r *refs) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.known = nil
}

func errStale(ref api.Ref, why string) error {
	return api.Errorf(api.Failed, "the ref %s is stale: %s", ref, why).WithFix("run `tart-remote elements` again")
}
