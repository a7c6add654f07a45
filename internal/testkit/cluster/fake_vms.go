package cluster

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9:_.-]+$`)

func unmet(format string, args ...any) answer {
	return refusal(http.StatusPreconditionFailed, format, args...)
}

func (f *fake) listVMs(r *http.Request) answer {
	filter := r.URL.Query().Get("filter")
	records := []vmRecord{}
	for _, vm := range byName(f.vms) {
		if filter == "" || filter == "worker="+vm.Worker {
			records = append(records, vm.vmRecord)
		}
	}
	return found(records)
}

func (f *fake) getOrWatchVM(w http.ResponseWriter, r *http.Request) answer {
	if r.URL.Query().Get("watch") == "true" {
		return f.watchVM(w, r)
	}
	return f.withVM(func(vm *fakeVM, _ http.Header, _ *http.Request) answer { return found(vm.vmRecord) })(w, r)
}

func (f *fake) createVM(r *http.Request) answer {
	var record vmRecord
	if !decode(r, &record) {
		return badJSON
	}
	record.fillDefaults()
	if fault, ok := record.validate(); !ok {
		return fault
	}
	if f.vms[record.Name] != nil {
		return refusal(http.StatusConflict, "VM with this name already exists")
	}
	record.UID, record.CreatedAt = newUID(), f.now()
	record.LocalName = fmt.Sprintf("orchard-%s-%s-0", record.Name, record.UID)
	record.TartName = record.LocalName
	record.Status, record.PowerState, record.Conditions = pending, running, []condition{{scheduled, "false"}}
	record.Generation, record.ObservedGeneration = 0, 0
	vm := &fakeVM{vmRecord: record, events: map[string]event{}}
	f.vms[vm.Name] = vm
	f.save(vm, added)
	return found(record)
}

func newUID() string {
	var id [16]byte
	rand.Read(id[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func (r *vmRecord) fillDefaults() {
	r.OS, r.Arch, r.Runtime = cmp.Or(r.OS, "darwin"), cmp.Or(r.Arch, "arm64"), cmp.Or(r.Runtime, "tart")
	r.ImagePullPolicy, r.RestartPolicy = cmp.Or(r.ImagePullPolicy, "IfNotPresent"), cmp.Or(r.RestartPolicy, "Never")
	if _, given := r.Resources[slotsResource]; given || r.OS != "darwin" || r.Runtime != "tart" {
		return
	}
	if r.Resources == nil {
		r.Resources = map[string]uint64{}
	}
	r.Resources[slotsResource] = 1
}

func oneOf(value string, allowed ...string) bool { return slices.Contains(allowed, value) }

func (r *vmRecord) validate() (fault answer, ok bool) {
	switch {
	case !oneOf(r.OS, "darwin", "linux"), !oneOf(r.Arch, "arm64", "amd64"), !oneOf(r.Runtime, "tart", "vetu"):
		return badJSON, false
	case r.Name == "":
		return unmet("VM name is empty"), false
	case !validName.MatchString(r.Name):
		return unmet("VM name name contains restricted characters, please only use [A-Za-z0-9:-_.]"), false
	case r.Image == "":
		return unmet("VM image is empty"), false
	case !oneOf(r.ImagePullPolicy, "IfNotPresent", "Always"):
		return unmet("unsupported image pull policy: %q", r.ImagePullPolicy), false
	case !oneOf(r.RestartPolicy, "Never", "OnFailure"):
		return unmet("unsupported restart policy: %q", r.RestartPolicy), false
	case len(r.HostDirs) > 0:
		return refusal(http.StatusBadRequest, "host directory %q is disallowed by policy, check your cluster settings", r.HostDirs[0]), false
	}
	return answer{}, true
}

func (d hostDir) String() string {
	parts := []string{d.Name, d.Path}
	if d.ReadOnly {
		parts = append(parts, "ro")
	}
	return strings.Join(parts, ":")
}

// updateVM changes only the power state.
func (f *fake) updateVM(vm *fakeVM, _ http.Header, r *http.Request) answer {
	var wanted vmRecord
	switch {
	case !decode(r, &wanted):
		return badJSON
	case vm.Status == failed:
		return unmet("cannot update VM in a terminal state")
	case wanted.OS != vm.OS, wanted.Arch != vm.Arch, wanted.Runtime != vm.Runtime:
		return unmet(`"os", "arch" and "runtime" fields cannot be modified`)
	case !oneOf(wanted.PowerState, running, stopped, suspended), wanted.PowerState == suspended && !vm.Suspendable:
		return unmet(`invalid "powerState" value: %s`, wanted.PowerState)
	case vm.PowerState != running:
		return unmet(`invalid "powerState" transition: cannot transition from a terminal power state`)
	case wanted.PowerState == running:
		return found(vm.vmRecord)
	}
	vm.PowerState = wanted.PowerState
	vm.Generation++
	record := vm.vmRecord // the answer has the version from before the change
	f.save(vm, modified)
	return found(record)
}

func (f *fake) deleteVM(vm *fakeVM, _ http.Header, _ *http.Request) answer {
	delete(f.vms, vm.Name)
	f.notify(vm.Name, watchLine{Type: deleted})
	f.hypervisor.powerOff(vm.LocalName)
	return done
}
