package main

import (
	"os"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend/orchard"
	"tart-remote/pkg/backend/qemu"
	"tart-remote/pkg/backend/ssh"
	"tart-remote/pkg/backend/tart"
	"tart-remote/pkg/host"
	"tart-remote/pkg/host/store"
)

// localHost is this machine with its back ends. Tart is last, since it accepts any settings.
func (s *session) localHost() *host.Host {
	state := store.Store(s.stateDir)
	return host.New(state,
		ssh.New(state.Backend(ssh.Name)),
		qemu.New(state.Backend(api.QEMU), state.Sockets()),
		tart.New(tart.PullConfig{Sockets: state.Sockets(), Log: state.PullLog(), Login: s.registryLogin}),
	)
}

// inProcessHost is the cluster that --host names, or else this machine.
func (s *session) inProcessHost() *host.Host {
	context, isCluster := orchard.ParseHost(s.hostName)
	if !isCluster {
		return s.localHost()
	}
	if home, err := api.LocalPath(os.Getenv(orchard.HomeVariable)); err == nil && os.Getenv(orchard.HomeVariable) != "" {
		_ = os.Setenv(orchard.HomeVariable, home) // a supervisor has another working folder
	}
	cluster := orchard.New(context)
	return host.NewOfCluster(store.Store(s.stateDir).Cluster(cluster.Key()), cluster, []string{"--cluster", s.hostName, "--state-dir", s.stateDir})
}

func (g globals) hostIsCluster() bool {
	_, is := orchard.ParseHost(g.hostName)
	return is
}

// hostIsOverSSH reports whether --host is another machine, which runs tart-remote for us.
func (g globals) hostIsOverSSH() bool { return g.hostName != "" && !g.hostIsCluster() }
