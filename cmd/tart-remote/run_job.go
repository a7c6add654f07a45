package main

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"tart-remote/internal/agent"
	"tart-remote/internal/model"
	"tart-remote/pkg/api"
	"tart-remote/pkg/files"
)

func (j runJob) run(ctx context.Context, s *session, login api.UpRequest) error {
	keys := takeModelKeys()
	env := agent.Environment{Login: login, ReadScript: readProvisionScript, Ask: s.pauseAsker()}
	open := j.create
	if j.resume != "" {
		open = j.reopen
	}
	run, err := open(ctx, s, func(choice agent.ModelChoice) (err error) {
		env.Client, err = model.New(choice.Spec, keys[choice.KeyVariable()])
		return err
	})
	if run != nil {
		defer run.Close()
	}
	if err != nil {
		return err
	}
	s.hostName, s.sshConfig = run.Task().Host, run.Task().SSHConfig
	env.Host = s.host()
	if env.HasViewer = j.web && !run.Status().State.HasEnded(); env.HasViewer {
		server, err := s.serveWebView(ctx, run.Task().Target(login.Target), j.port, false)
		if err != nil {
			return reportRun(ctx, s, run, err)
		}
		defer server.Close()
		api.Logf(ctx, "watch and steer it at %s", server.URL())
	}
	err = run.Work(ctx, env)
	return reportRun(ctx, s, run, err)
}

// takeModelKeys removes every provider's key from the environment, which ssh and the VM's processes inherit.
func takeModelKeys() map[string]api.Secret {
	keys := map[string]api.Secret{}
	for _, variable := range model.KeyVariables() {
		keys[variable] = takeSecret(variable)
	}
	return keys
}

// create finds all that can be wrong with the request before a VM is made.
func (j runJob) create(ctx context.Context, s *session, connect func(agent.ModelChoice) error) (*agent.Run, error) {
	id, task := agent.NewID(), j.task
	task.Host, task.SSHConfig, task.Owner, task.VM = s.hostName, s.sshConfig, s.target.Owner, s.target.VM
	task.Out = cmp.Or(task.Out, "run-"+string(id))
	choice, err := j.chooseModel(agent.ModelChoice{})
	if err != nil {
		return nil, err
	}
	if task.Goal, err = s.readGoal(ctx, task.Goal); err != nil {
		return nil, err
	}
	if err := cmp.Or(connect(choice), resolveAttachments(task.Attachments), resolveOutputs(&task)); err != nil {
		return nil, err
	}
	if own := task.Disposable; own != nil {
		task.VM = api.Name("run-" + id)
		if _, err = readProvisionScript(own.Provision); err == nil && own.Provision != "" {
			own.Provision, err = api.LocalPath(own.Provision)
		}
		if err != nil {
			return nil, err
		}
	}
	run, err := agent.StoreIn(s.stateDir).Create(id, task, choice, j.budget)
	if err == nil {
		api.Logf(ctx, "run %s, with %s on %s", id, choice.Spec, task.VM)
	}
	return run, err
}

func (j runJob) reopen(ctx context.Context, s *session, connect func(agent.ModelChoice) error) (*agent.Run, error) {
	run, err := agent.StoreIn(s.stateDir).Open(j.resume)
	if err != nil {
		return nil, err
	}
	if !run.Status().State.HasEnded() {
		choice, err := j.chooseModel(run.Model())
		if err == nil {
			err = connect(choice)
		}
		if err == nil {
			err = run.SetModel(choice)
		}
		if err != nil {
			return run, err
		}
	}
	return run, run.Resume(ctx, j.answer, j.pause, j.budget)
}

// chooseModel applies the flags to the model that the run has had so far.
func (j runJob) chooseModel(before agent.ModelChoice) (choice agent.ModelChoice, err error) {
	if choice = before; j.model != "" || j.baseURL != "" {
		name, baseURL := cmp.Or(j.model, before.String()), j.baseURL
		// A key must not go to the address that was given for another provider.
		if provider, _, _ := strings.Cut(name, "/"); strings.EqualFold(provider, string(before.Provider)) {
			baseURL = cmp.Or(baseURL, before.BaseURL)
		}
		if choice.Spec, err = model.ParseSpec(name, baseURL); err != nil {
			return choice, err
		}
	}
	switch {
	case j.coordinates == onGrid:
		choice.Grid = model.GridSize
	case j.coordinates == inPixels:
		choice.Grid = 0
	case choice.String() != before.String():
		choice.Grid = choice.Spec.Grid()
	}
	return choice, nil
}

// resolveAttachments makes the paths absolute, and checks them.
func resolveAttachments(paths []string) (err error) {
	for i := range paths {
		if paths[i], err = api.LocalPath(paths[i]); err != nil {
			return err
		}
		info, err := os.Stat(paths[i])
		if err == nil {
			err = unix.Access(paths[i], unix.R_OK)
		}
		switch name := filepath.Base(paths[i]); {
		case err != nil:
			return api.Errorf(api.Usage, "--attach: cannot read %s: %w", paths[i], files.Cause(err))
		case !info.Mode().IsRegular() && !info.IsDir():
			return api.Errorf(api.Usage, "--attach: %s is neither a file nor a folder", paths[i])
		case slices.ContainsFunc(paths[:i], func(earlier string) bool { return strings.EqualFold(filepath.Base(earlier), name) }):
			return api.Errorf(api.Usage, "--attach: two attachments are named %s", name).WithFix("rename one, or attach their folders")
		}
	}
	return nil
}

func resolveOutputs(task *agent.Task) (err error) {
	if task.Out, err = api.LocalPath(task.Out); err == nil {
		err = checkCanMake(task.Out)
	}
	if err != nil {
		return api.Errorf(api.Usage, "--out: cannot write to %s: %w", task.Out, err)
	}
	if task.SaveTest == "" {
		return nil
	}
	namesFolder := strings.HasSuffix(task.SaveTest, "/")
	if task.SaveTest, err = api.LocalPath(task.SaveTest); err == nil {
		err = checkCanMake(filepath.Dir(task.SaveTest))
	}
	if err != nil {
		return api.Errorf(api.Usage, "--save-test: cannot write %s: %w", task.SaveTest, err)
	}
	if _, err := os.Lstat(task.SaveTest); err == nil || namesFolder {
		return api.Errorf(api.Usage, "--save-test: %s exists, or names a folder", task.SaveTest).WithFix("name a new file, such as tests/export.steps")
	}
	return nil
}

// checkCanMake makes nothing, since a run that delivers no file should leave no folder.
func checkCanMake(folder string) error {
	err := unix.Access(folder+"/.", unix.W_OK|unix.X_OK)
	if errors.Is(err, fs.ErrNotExist) && folder != "/" {
		return checkCanMake(filepath.Dir(folder))
	}
	return err
}
