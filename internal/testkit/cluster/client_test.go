package cluster_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"tart-remote/internal/testkit"
	"tart-remote/internal/testkit/cluster"
	"tart-remote/internal/testkit/native"
)

// client is a caller that speaks REST by itself.
type client struct {
	t     *testing.T
	login cluster.Login
	http  *http.Client
}

func newClient(t *testing.T, login cluster.Login) client {
	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM(login.Certificate))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: "orchard-controller"}}
	t.Cleanup(transport.CloseIdleConnections)
	return client{t, login, &http.Client{Transport: transport}}
}

func (c client) request(ctx context.Context, method, path, body string) *http.Request {
	request, err := http.NewRequestWithContext(ctx, method, c.login.URL+path, strings.NewReader(body))
	require.NoError(c.t, err)
	if c.login.Account != "" {
		request.SetBasicAuth(c.login.Account, c.login.Token)
	}
	return request
}

// reply is a whole answer.
type reply struct {
	status int
	header http.Header
	body   string
}

func (c client) try(method, path, body string) (reply, error) {
	response, err := c.http.Do(c.request(c.t.Context(), method, path, body))
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(data)}, err
}

func (c client) do(method, path, body string) reply {
	c.t.Helper()
	answer, err := c.try(method, path, body)
	require.NoError(c.t, err)
	return answer
}

// watch returns the stream of a VM's changes, once its headers have come.
func (c client) watch(ctx context.Context, vm string) (io.ReadCloser, error) {
	response, err := c.http.Do(c.request(ctx, http.MethodGet, "/v1/vms/"+vm+"?watch=true", ""))
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

// create asks for a VM that takes one slot of a Linux worker.
func (c client) create(name, image string) {
	c.t.Helper()
	body := fmt.Sprintf(`{"name":%q,"image":%q,"os":"linux","arch":%q,"runtime":"vetu","resources":{"org.cirruslabs.tart-vms":1}}`, name, image, runtime.GOARCH)
	require.Equal(c.t, http.StatusOK, c.do(http.MethodPost, "/v1/vms", body).status)
}

func (c client) sshAs(vm, user, password string) *ssh.Client {
	c.t.Helper()
	request := c.request(c.t.Context(), http.MethodGet, "/v1/vms/"+vm+"/port-forward?port=22&wait=120", "")
	//nolint:bodyclose // the WebSocket owns the body
	socket, _, err := websocket.Dial(c.t.Context(), request.URL.String(), &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: request.Header})
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = socket.CloseNow() })
	conn, channels, requests, err := ssh.NewClientConn(websocket.NetConn(context.Background(), socket, websocket.MessageBinary), vm, &ssh.ClientConfig{
		User: user, Auth: []ssh.AuthMethod{ssh.Password(password)}, HostKeyCallback: ssh.InsecureIgnoreHostKey(),
	})
	require.NoError(c.t, err)
	return ssh.NewClient(conn, channels, requests)
}

func (c client) ssh(vm string) *ssh.Client {
	c.t.Helper()
	return c.sshAs(vm, native.User, cluster.Password)
}

func output(t *testing.T, guest *ssh.Client, command string) string {
	t.Helper()
	session, err := guest.NewSession()
	require.NoError(t, err)
	out, err := session.Output(command)
	require.NoError(t, err)
	return strings.TrimSpace(string(out))
}

func awaitVM(t *testing.T, c *cluster.Cluster, name, what string, condition func(cluster.VM) bool) (found cluster.VM) {
	t.Helper()
	testkit.Eventually(t, name+" "+what, func() bool {
		for _, found = range c.VMs() {
			if found.Name == name {
				return condition(found)
			}
		}
		return false
	})
	return found
}

func awaitStatus(t *testing.T, c *cluster.Cluster, name, status string) cluster.VM {
	t.Helper()
	return awaitVM(t, c, name, "is "+status, func(vm cluster.VM) bool { return vm.Status == status })
}
