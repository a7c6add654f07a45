package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"tart-remote/pkg/api"
	"tart-remote/pkg/provision"
)

// defaultQueue is how long vm_up queues when asked to.
const defaultQueue = 20 * time.Minute

type upArgs struct {
	VM    api.Name `json:"vm,omitempty" jsonschema:"an existing VM, or the start of a new one's name; usually left out"`
	Image string   `json:"image,omitempty" jsonschema:"a new VM's Tart image, as registry/name:tag; default: the user's setting"`
	From  api.Name `json:"from,omitempty" jsonschema:"a snapshot to copy a new VM from"`
	Queue bool     `json:"queue,omitempty" jsonschema:"wait in line if the host is full"`
}

func (a upArgs) vm() *api.Name { return &a.VM }

func (c *call) up(ctx context.Context, args upArgs) error {
	if err := args.check(c.options.Folder); err != nil {
		return err
	}
	// Also if the boot fails, or the vm_down that tidies up would hit the VM before.
	c.use(c.target.VM)
	if !c.mayCreate(c.target.VM) {
		if answered, err := c.resolveName(ctx, args); err != nil || !answered {
			return err
		}
	}
	doing := "starting"
	if origin := cmp.Or(args.Image, string(args.From)); origin != "" {
		doing += " from " + origin
	}
	return c.await(ctx, task{doing, func(ctx context.Context) (string, error) { return c.boot(ctx, args) }})
}

// resolveName makes a name that the model chose unique, unless it is a VM's. If
// MaxWait passes first, it says so and lets the login to the host go on.
func (c *call) resolveName(ctx context.Context, args upArgs) (answered bool, err error) {
	var status api.Status
	asked, life := make(chan error, 1), api.WithReporter(c.life, c.journal.Load().note)
	c.jobs.running.Go(func() {
		var err error
		status, err = c.host.Status(life, c.target.VM)
		asked <- err
	})
	select {
	case err := <-asked:
		if err == nil && !survives(status) {
			attaching := c.options.Up.Settings.SSH != "" && args.From == ""
			c.target.VM = c.makeUnique(c.target.VM, attaching)
			c.use(c.target.VM)
		}
		return true, err
	case <-ctx.Done():
		return false, ctx.Err()
	case <-time.After(c.options.MaxWait):
		c.sayStill("starting", "waiting for the host")
		return false, nil
	}
}

// check takes only a registry's images. Any other name could be a file of the
// host, which the guest would see as its disk, or another owner's VM.
func (a upArgs) check(folder string) error {
	const reference = `^[a-z0-9][a-z0-9-]*(\.[a-z0-9-]+)+(:\d+)?(/[a-z0-9][a-z0-9._-]*)+(:\w[\w.-]*|@sha256:[0-9a-f]+)$`
	// A local host prefers a file of that name, and copy can make it a link to any other.
	_, noFile := os.Lstat(filepath.Join(folder, a.Image))
	switch {
	case a.Image != "" && a.From != "":
		return api.Errorf(api.Usage, "a VM comes from an image or from a snapshot, not from both")
	case a.Image != "" && (noFile == nil || !regexp.MustCompile(reference).MatchString(a.Image)):
		return api.Errorf(api.Usage, "%.200q is not a registry's image, such as %s", a.Image, api.DefaultImage).
			WithFix("for a disk, an ISO or a local image, start this server with TART_IMAGE or --iso")
	}
	return nil
}

// mayCreate reports whether a new VM can have this name: the user chose it, or
// it is unique to this server.
func (s *Toolbox) mayCreate(vm api.Name) bool {
	return vm.Key() == s.options.Up.VM.Key() || strings.HasSuffix(vm.Key(), s.suffix)
}

// survives reports whether a boot would keep the VM. A stopped one can outlive
// its time to live, and is then deleted and made anew.
func survives(vm api.Status) bool { return vm.Exists && (vm.TTL == 0 || vm.Idle < vm.TTL) }

func (c *call) boot(ctx context.Context, args upArgs) (string, error) {
	before, err := c.host.Status(ctx, c.target.VM)
	if err != nil {
		return "", err
	}
	status, err := provision.Boot(ctx, c.host, c.upRequest(args, before), c.options.Provision.Script)
	if err != nil && status.New && (status.Attached || status.Provisioned) {
		// Or the next vm_up would find nothing due, and succeed without the user's script.
		return "", errors.Join(err, c.host.Delete(context.WithoutCancel(ctx), c.target))
	}
	if status.Attached && status.New {
		c.mu.Lock()
		c.attached = append(c.attached, c.target)
		c.mu.Unlock()
	}
	if err != nil {
		return "", err
	}
	report := fmt.Sprintf("%s is running (%s), and is now the default vm.", status.VM, status.Backend)
	if status.Attached {
		return report + " It is someone's real machine, not a disposable VM: what you change there stays, and it has no snapshots.", nil
	}
	if status.TTL > 0 {
		report += fmt.Sprintf(" It is disposable: its time to live is %s, after which an unused VM is deleted with all its files.", status.TTL.Duration())
	}
	switch {
	case before.Exists && status.New:
		report += " The earlier VM of this name had expired, so this one has none of its files."
	case before.Exists && (args.Image != "" || args.From != ""):
		report += " It existed already, so image and from were not used: for another VM, give vm a new name."
	}
	return report, nil
}

// upRequest leaves a VM that exists with the settings and lifetime that it has.
func (c *call) upRequest(args upArgs, before api.Status) api.UpRequest {
	request := c.options.Up
	request.Target = c.target
	if args.Queue {
		request.Wait = cmp.Or(request.Wait, defaultQueue)
	}
	switch {
	case survives(before): // its own time to live, as it may yet expire before the boot
		request.Settings, request.From, request.TTL = api.Settings{}, "", before.TTL.Duration()
	case args.From != "":
		request.Settings, request.From = api.Settings{}, args.From
	case args.Image != "":
		request.Registry = limitToOwnRegistry(request)
		request.Settings.Image, request.Settings.ISO, request.Settings.ExtraISOs, request.From = args.Image, "", nil, ""
	}
	return request
}

// limitToOwnRegistry keeps the user's login from a registry that the model has picked. Unless
// the user has named one, it is for the registry of the user's own image.
func limitToOwnRegistry(users api.UpRequest) api.RegistryLogin {
	const nowhere = "invalid" // the image is a file
	login := users.Registry
	registry, _, _ := strings.Cut(cmp.Or(users.Settings.Image, api.DefaultImage), "/")
	login.Host = cmp.Or(login.Host, registry, nowhere)
	return login
}

type listArgs struct{}

func (listArgs) vm() *api.Name { return nil }

func (c *call) list(ctx context.Context, _ listArgs) error {
	vms, err := c.host.List(ctx)
	if err != nil {
		return err
	}
	snapshots, err := c.host.ListSnapshots(ctx)
	if err != nil {
		return err
	}
	c.say("VMs: %d. Snapshots: %d. Your default vm is %s%s.", len(vms), len(snapshots), c.target.VM, field("owner", c.target.Owner))
	for _, vm := range vms {
		ttl := ""
		if vm.TTL > 0 {
			ttl = vm.TTL.Duration().String()
		}
		c.say("vm %s %s %s%s%s%s%s", vm.VM, vm.Backend, vm.State, field("owner", vm.Owner), field("ttl", ttl), field("reason", vm.Reason), field("problem", vm.Problem))
	}
	for _, s := range snapshots {
		c.say("snapshot %s %s%s%s%s", s.Name, s.Backend, field("of", s.VM), field("owner", s.Owner), field("problem", s.Problem))
	}
	return nil
}

func field[T ~string](name string, value T) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(" %s=%q", name, value)
}

type downArgs struct {
	onVM
	Delete bool `json:"delete,omitempty" jsonschema:"also delete the VM and all its files"`
}

func (c *call) down(ctx context.Context, args downArgs) error {
	do, doing, done := c.host.Down, "stopping", "is stopped"
	if args.Delete {
		do, doing, done = c.host.Delete, "being deleted", "is deleted"
	}
	c.jobs.abandon(c.target.VM, doing)
	return c.await(ctx, task{doing, func(ctx context.Context) (string, error) {
		before, err := c.host.Status(ctx, c.target.VM)
		if err == nil && !before.Exists {
			done = "does not exist; vm_list shows the VMs that do"
		} else if before.Attached {
			done = "is detached; the machine keeps running, with all its files"
		}
		return fmt.Sprintf("%s %s.", c.target.VM, done), do(ctx, c.target)
	}})
}

type snapshotAction string

const (
	saveSnapshot    snapshotAction = "save"
	restoreSnapshot snapshotAction = "restore"
	deleteSnapshot  snapshotAction = "delete"
)

type snapshotArgs struct {
	onVM
	Action snapshotAction `json:"action"`
	Name   api.Name       `json:"name"`
}

func (c *call) snapshot(ctx context.Context, args snapshotArgs) error {
	if err := args.Name.Check(); err != nil {
		return err
	}
	request := api.SnapshotRequest{Target: c.target, Snapshot: args.Name, Keychain: c.options.Up.Keychain}
	do, done := c.host.SaveSnapshot, "saved; it outlives the VM, so delete it when you are done"
	switch args.Action {
	case restoreSnapshot:
		do, done = c.host.RestoreSnapshot, "restored"
	case deleteSnapshot:
		do, done = c.host.DeleteSnapshot, "deleted"
	}
	return c.await(ctx, task{fmt.Sprintf("busy with snapshot %s %s", args.Action, args.Name), func(ctx context.Context) (string, error) {
		return fmt.Sprintf("Snapshot %s is %s.", args.Name, done), do(ctx, request)
	}})
}
