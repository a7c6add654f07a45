package helper_test

import (
	"reflect"
	"strings"
	"testing"
)

// linuxDesktop's methods are tests that share one desktop.
type linuxDesktop struct{ *rig }

func TestOnALinuxDesktop(t *testing.T) {
	for method, test := range reflect.ValueOf(linuxDesktop{newRig(t)}).Methods() {
		if name, ok := strings.CutPrefix(method.Name, "Test"); ok {
			t.Run(name, test.Interface().(func(*testing.T)))
		}
	}
}
