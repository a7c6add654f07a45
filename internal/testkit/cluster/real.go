package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"tart-remote/internal/testkit"
)

// realController passes requests on to the controller that TEST_ORCHARD names.
type realController struct {
	http.Handler
	t           testing.TB
	address     *url.URL
	certificate []byte
	admin       account
	workers     map[string]*realWorker
	stopped     atomic.Bool
	// made has the uid of each VM that was made through this handler.
	made sync.Map
}

// The one controller serves one test at a time.
var (
	turn       sync.Mutex
	turnHolder atomic.Value // the test's name
)

func skipUnlessRealServes(t testing.TB, o Options) {
	t.Helper()
	if o.ClockSkew != 0 || slices.ContainsFunc(o.Workers, func(w Worker) bool { return w.Mac }) {
		t.Skip("only the fake controller has a clock of its own, and Mac workers")
	}
	if holder, _ := turnHolder.Load().(string); strings.HasPrefix(t.Name()+"/", holder+"/") {
		t.Skip("there is one real controller, and this test needs a second")
	}
}

func awaitTurn(t testing.TB) {
	turn.Lock()
	turnHolder.Store(t.Name())
	t.Cleanup(func() {
		turnHolder.Store("")
		turn.Unlock()
	})
}

func newReal(t testing.TB, o Options, accounts accounts, h *hypervisor) *realController {
	t.Helper()
	r := &realController{t: t, admin: account{Name: "bootstrap-admin", Token: os.Getenv("TEST_ORCHARD_TOKEN")}, workers: map[string]*realWorker{}}
	r.connect()
	for _, path := range []string{"/vms", "/workers"} {
		require.Equal(t, "[]", r.must(http.MethodGet, path, nil), "the controller is in use: the tests need one with no VMs and no workers")
	}
	for _, a := range accounts.all() {
		r.must(http.MethodPost, "/service-accounts", a)
		t.Cleanup(func() { r.remove("/service-accounts/" + a.Name) })
	}
	t.Cleanup(r.removeVMs)
	r.startWorkers(o.Workers, accounts.other, h)
	t.Cleanup(r.start) // the clean-up needs a controller
	return r
}

func (r *realController) connect() {
	r.t.Helper()
	address := os.Getenv("TEST_ORCHARD")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	var err error
	r.address, err = url.Parse(address)
	require.NoError(r.t, err, "TEST_ORCHARD")
	r.certificate, err = os.ReadFile(os.Getenv("TEST_ORCHARD_CERT"))
	require.NoError(r.t, err, "TEST_ORCHARD_CERT")
	// A connection that was kept would not survive a restart.
	transport := &http.Transport{TLSClientConfig: pin(r.t, r.certificate), DisableKeepAlives: true}
	r.Handler = &httputil.ReverseProxy{
		Rewrite:        r.rewrite,
		Transport:      transport,
		ModifyResponse: r.noteCreation,
		ErrorLog:       log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, request *http.Request, err error) {
			if conn, ok := request.Context().Value(connKey{}).(*conn); ok && request.Context().Err() == nil {
				conn.cut() // a caller is to see no proxy
			}
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
}

func pin(t testing.TB, certificate []byte) *tls.Config {
	t.Helper()
	block, _ := pem.Decode(certificate)
	require.NotNil(t, block, "TEST_ORCHARD_CERT is no PEM file")
	parsed, err := x509.ParseCertificate(block.Bytes)
	require.NoError(t, err)
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(parsed)
	if len(parsed.DNSNames) > 0 {
		config.ServerName = parsed.DNSNames[0]
	}
	return config
}

func (r *realController) rewrite(request *httputil.ProxyRequest) {
	request.SetURL(r.address)
	if request.In.Method != http.MethodGet { // a change goes through, and is noted, even if its caller has gone
		request.Out = request.Out.WithContext(context.WithoutCancel(request.Out.Context()))
	}
}

func (r *realController) noteCreation(response *http.Response) error {
	if request := response.Request; request.Method != http.MethodPost || !strings.HasSuffix(request.URL.Path, "/v1/vms") {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	var vm vmRecord
	if json.Unmarshal(body, &vm) == nil && vm.UID != "" {
		r.made.Store(vm.UID, nil)
	}
	return err
}

// must makes a call as the administrator.
func (r *realController) must(method, path string, body any) (answer string) {
	r.t.Helper()
	var text []byte
	if body != nil {
		text, _ = json.Marshal(body) // records always encode
	}
	status, answer := call(r, r.admin, method, path, string(text))
	require.Equal(r.t, http.StatusOK, status, "%s %s: %s", method, path, answer)
	return answer
}

func (r *realController) remove(path string) {
	status, answer := call(r, r.admin, http.MethodDelete, path, "")
	assert.Contains(r.t, []int{http.StatusOK, http.StatusNotFound}, status, "DELETE %s: %s", path, answer)
}

func (r *realController) removeVMs() {
	var vms []vmRecord
	require.NoError(r.t, json.Unmarshal([]byte(r.must(http.MethodGet, "/vms", nil)), &vms))
	for _, vm := range vms {
		if _, ours := r.made.Load(vm.UID); ours {
			r.remove("/vms/" + vm.Name)
		}
	}
}

func (r *realController) stop() {
	if !r.stopped.Swap(true) {
		r.runCommandIn("TEST_ORCHARD_STOP")
	}
}

func (r *realController) start() {
	if r.stopped.Swap(false) {
		r.runCommandIn("TEST_ORCHARD_START")
		testkit.Eventually(r.t, "the controller answers", func() bool {
			status, _ := call(r, r.admin, http.MethodGet, "/controller/info", "")
			return status == http.StatusOK
		})
	}
}

func (r *realController) runCommandIn(variable string) {
	if command := os.Getenv(variable); command != "" {
		cmd := exec.Command("sh", "-c", command)
		cmd.Stderr = os.Stderr // not a pipe, which a controller that it starts would hold open
		assert.NoError(r.t, cmd.Run(), variable)
	}
}
