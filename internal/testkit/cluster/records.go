package cluster

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"
)

// The values of a VM's status, and of its powerState.
const (
	pending   = "pending"
	running   = "running"
	failed    = "failed"
	stopped   = "stopped"
	suspended = "suspended"
)

// scheduled and running are the types of a VM's conditions.
const scheduled = "scheduled"

// vmRecord is a VM in the REST API. A field that it lacks vanishes from a request.
type vmRecord struct {
	Name      string    `json:"name,omitempty"`
	UID       string    `json:"uid,omitempty"`
	LocalName string    `json:"localName,omitempty"`
	TartName  string    `json:"tartName,omitempty"`
	CreatedAt time.Time `json:"createdAt"`
	Version   uint64    `json:"version,omitempty"`

	Image           string            `json:"image,omitempty"`
	ImagePullPolicy string            `json:"imagePullPolicy,omitempty"`
	OS              string            `json:"os,omitempty"`
	Arch            string            `json:"arch,omitempty"`
	Runtime         string            `json:"runtime,omitempty"`
	CPU             uint64            `json:"cpu,omitempty"`
	Memory          uint64            `json:"memory,omitempty"`
	DiskSize        uint64            `json:"diskSize,omitempty"`
	Headless        bool              `json:"headless,omitempty"`
	Suspendable     bool              `json:"suspendable,omitempty"`
	Username        string            `json:"username,omitempty"`
	Password        string            `json:"password,omitempty"`
	StartupScript   json.RawMessage   `json:"startup_script,omitempty"`
	RestartPolicy   string            `json:"restart_policy,omitempty"`
	Resources       map[string]uint64 `json:"resources,omitempty"`
	Labels          map[string]string `json:"labels,omitempty"`
	HostDirs        []hostDir         `json:"hostDirs,omitempty"`
	PowerState      string            `json:"powerState,omitempty"`
	Generation      uint64            `json:"generation"`

	Status             string      `json:"status,omitempty"`
	StatusMessage      string      `json:"status_message,omitempty"`
	Conditions         []condition `json:"conditions,omitempty"`
	ObservedGeneration uint64      `json:"observedGeneration"`
	Worker             string      `json:"worker,omitempty"`
	AssignedCPU        uint64      `json:"assignedCPU,omitempty"`
	AssignedMemory     uint64      `json:"assignedMemory,omitempty"`
	ImageFQN           string      `json:"image_fqn,omitempty"`
	ScheduledAt        time.Time   `json:"scheduled_at"`
	StartedAt          time.Time   `json:"started_at"`
	RestartedAt        time.Time   `json:"restarted_at"`
}

type hostDir struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	ReadOnly bool   `json:"ro"`
}

type condition struct {
	Type  string `json:"type"`
	State string `json:"state"`
}

func (r *vmRecord) is(kind string) bool {
	return slices.Contains(r.Conditions, condition{kind, "true"})
}

// set leaves copies of the record as they were.
func (r *vmRecord) set(kind string, state bool) {
	r.Conditions = slices.Clone(r.Conditions)
	updated := condition{kind, strconv.FormatBool(state)}
	if i := slices.IndexFunc(r.Conditions, func(c condition) bool { return c.Type == kind }); i >= 0 {
		r.Conditions[i] = updated
	} else {
		r.Conditions = append(r.Conditions, updated)
	}
}

// workerRecord is a worker in the REST API.
type workerRecord struct {
	Name          string            `json:"name"`
	CreatedAt     time.Time         `json:"createdAt"`
	LastSeen      time.Time         `json:"last_seen"`
	MachineID     string            `json:"machine_id"`
	Paused        bool              `json:"scheduling_paused,omitempty"`
	Resources     map[string]uint64 `json:"resources"`
	Labels        map[string]string `json:"labels,omitempty"`
	DefaultCPU    uint64            `json:"defaultCPU"`
	DefaultMemory uint64            `json:"defaultMemory"`
	Arch          string            `json:"arch"`
	Runtime       string            `json:"runtime"`
}
