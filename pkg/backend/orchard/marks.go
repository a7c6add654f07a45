package orchard

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
)

// Orchard has no field for an owner, and takes a label for a demand on the worker. But a
// resource of amount zero fits every worker, is stored with the VM at once, and shows in
// lists. So each mark is such a resource, named tart-remote.KEY=VALUE.

// format is the version of the marks and events. Keep a VM of every version in testdata.
const format = 1

// marks are what Orchard cannot know of a VM. They are zero unless tart-remote made it.
type marks struct {
	format  int
	id      backend.ID
	owner   api.Owner
	ttl     time.Duration
	leased  bool
	user    string
	driver  api.DriverName
	display api.Size
}

func marksFor(spec backend.Spec) resources {
	values := map[string]string{
		"format": strconv.Itoa(format), "id": string(spec.ID), "owner": string(spec.Owner), "user": spec.User, "driver": string(spec.Driver),
	}
	if spec.TTL > 0 {
		values["ttl"] = spec.TTL.String()
	}
	if spec.Leased {
		values["leased"] = "true"
	}
	if spec.Display != (api.Size{}) {
		values["display"] = spec.Display.String()
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })
	all := resources{}
	for key, value := range values {
		all[backend.ReservedPrefix+key+"="+value] = 0
	}
	return all
}

func (v vm) marks() marks {
	values := map[string]string{}
	for name := range v.Resources {
		if mark, ok := strings.CutPrefix(name, backend.ReservedPrefix); ok {
			key, value, _ := strings.Cut(mark, "=")
			values[key] = value
		}
	}
	m := marks{
		id: backend.ID(values["id"]), owner: api.Owner(values["owner"]), leased: values["leased"] == "true",
		user: values["user"], driver: api.DriverName(values["driver"]),
	}
	// What is missing stays zero.
	m.format, _ = strconv.Atoi(values["format"])
	m.ttl, _ = time.ParseDuration(values["ttl"])
	m.display, _ = api.ParseSize(values["display"])
	return m
}

// isOurs reports whether tart-remote made the VM, in a format that this release reads.
func (m marks) isOurs() bool { return m.format == format && m.id != "" }
