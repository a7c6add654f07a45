package tart

import (
	"context"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"

	"tart-remote/pkg/api"
	"tart-remote/pkg/backend"
	"tart-remote/pkg/guest"
	"tart-remote/pkg/sshclient"
)

// Connect implements backend.Backend. Tart prints any lease of the VM's MAC
// address, also a stale one that a neighbour now has, so the MAC is checked.
func (h *Hypervisor) Connect(ctx context.Context, spec backend.Spec) (guest.Endpoint, error) {
	config, err := readConfig(h.path(spec.Name))
	if err != nil {
		return guest.Endpoint{}, err
	}
	ip, err := h.output(ctx, "ip", string(spec.Name))
	return guest.Endpoint{
		Address: ip, Dialers: route{ip, spec}.dialers(), LogIn: guest.WithPassword(spec.User, spec.Password),
		Identity: backend.HasMAC(config.MAC, backend.RestartFix(spec.Name)+"; if it comes back, see \"DHCP leases\" in docs/mac.md"),
	}, err
}

// route leads to a guest's SSH port.
//
// Since macOS 15, Local Network Privacy cuts a program off from the local
// network, open connections included, once the SSH session that started it has
// ended. Apple's own binaries are exempt, so one of them carries the bytes.
type route struct {
	ip   string
	spec backend.Spec
}

const connectSeconds = "5"

func (r route) dialers() []guest.Dialer {
	nc, ssh := guest.Dialer{Name: string(api.DialNC), Dial: r.dialNC}, guest.Dialer{Name: string(api.DialSSH), Dial: r.dialSSH}
	switch r.spec.Dial {
	case api.DialDirect:
		return []guest.Dialer{{Name: string(api.DialDirect), Dial: r.dialDirect}}
	case api.DialNC:
		return []guest.Dialer{nc}
	case api.DialSSH:
		return []guest.Dialer{ssh}
	default:
		return []guest.Dialer{nc, ssh}
	}
}

func (r route) dialDirect(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(r.ip, "22"))
	if err != nil {
		return nil, r.explain(err.Error())
	}
	return conn, nil
}

func (r route) dialNC(context.Context) (net.Conn, error) {
	// -G is the connect timeout; -w would also end an idle connection.
	nc, err := sshclient.StartChild(exec.Command("/usr/bin/nc", "-n", "-v", "-G", connectSeconds, r.ip, "22"), r.explain)
	if err != nil {
		return nil, err
	}
	return nc.Conn(), nil
}

// dialSSH logs in with the system's ssh, and tunnels to the guest's own port 22.
func (r route) dialSSH(context.Context) (net.Conn, error) {
	askpass, remove, err := sshclient.NewAskpass(sshclient.TempDir, r.spec.Password)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/usr/bin/ssh", "-F", "/dev/null", "-W", "127.0.0.1:22", "-l", r.spec.User,
		"-o", "StrictHostKeyChecking=no", "-o", "UserKnownHostsFile=/dev/null", "-o", "LogLevel=ERROR",
		"-o", "PreferredAuthentications=password,keyboard-interactive", "-o", "NumberOfPasswordPrompts=1",
		"-o", "ConnectTimeout="+connectSeconds, "--", r.ip)
	cmd.Env = append(os.Environ(), "SSH_ASKPASS="+askpass, "SSH_ASKPASS_REQUIRE=force")
	ssh, err := sshclient.StartChild(cmd, r.explain)
	if err != nil {
		remove()
		return nil, err
	}
	return tunnel{ssh.Conn(), sync.OnceFunc(remove)}, nil
}

// tunnel removes its askpass program once ssh has logged in or given up.
type tunnel struct {
	net.Conn
	removeAskpass func()
}

func (t tunnel) Read(p []byte) (int, error) {
	defer t.removeAskpass()
	return t.Conn.Read(p)
}

func (t tunnel) Close() error {
	defer t.removeAskpass()
	return t.Conn.Close()
}

// explain adds the fix to a failure to connect.
func (r route) explain(reason string) error {
	err := api.Errorf(api.Failed, "%s", reason)
	if !strings.Contains(strings.ToLower(reason), "no route to host") {
		return err
	}
	subnet := net.ParseIP(r.ip).Mask(net.CIDRMask(24, 32))
	return err.WithFix("if the guest is up, Local Network Privacy is in the way. On the Mac, run this and restart it:\n"+
		"  sudo defaults write com.apple.network.local-network AllowedEthernetLocalNetworkAddresses -array %[1]s/24\n"+
		"  sudo defaults write com.apple.network.local-network AllowedWiFiLocalNetworkAddresses -array %[1]s/24", subnet)
}
