package orchard_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/internal/testkit/caller"
	"tart-remote/internal/testkit/cluster"
)

func TestABadLoginIsNamed(t *testing.T) {
	c := newCluster(t, oneWorker(1))
	const wrong = "wrong-token-91c2"
	token, certificate, unpinned := c.Login(), c.Login(), c.Login()
	token.Token, certificate.Certificate, unpinned.Certificate = wrong, cluster.OtherCertificate(t), nil
	me := machineOf(t, c, "alice")
	config := cluster.ConfigFile("good", map[string]cluster.Login{
		"good": c.Login(), "token": token, "certificate": certificate, "unpinned": unpinned, "reader": c.ReaderLogin(),
	})
	me.WriteFile(".orchard/orchard.yml", "\ufeff"+strings.ReplaceAll(config, "\n", "\r\n"))

	for context, cause := range map[string]string{
		"token": "refused the name or the token", "reader": "compute:write",
		"certificate": "is not the one that the Orchard context pins", "unpinned": "is not one that this machine trusts",
	} {
		me, before := me.With("TART_HOST=orchard://"+context), len(c.Requests())
		assert.NotContains(t, me.Run("vm-up").Exits(t, 1, cause).Stderr, wrong)
		assert.Contains(t, me.Run("doctor").Exits(t, 1).Stdout, cause)
		if strings.Contains(cause, "is not") {
			assert.Len(t, c.Requests(), before, "the token was sent")
		}
	}
	me.Run("ls", "--host", "orchard://other").Exits(t, 2, `no context "other"`, "certificate, good, reader")
	me.Run("ls", "--host", "ORCHARD://Good/").OK(t)

	// Variables change the default context alone, and leave its certificate.
	me.With("ORCHARD_SERVICE_ACCOUNT_TOKEN="+wrong).Run("ls").Exits(t, 1, "refused the name or the token")
	me.With("ORCHARD_SERVICE_ACCOUNT_TOKEN="+wrong).Run("ls", "--host", "orchard://good").OK(t)
	me.With("ORCHARD_URL=" + strings.TrimPrefix(c.Login().URL, "https://")).Run("ls").OK(t)
	me.With("ORCHARD_URL="+strings.Replace(c.Login().URL, "https", "http", 1)).Run("ls").Exits(t, 2, "pins a certificate")
	assert.NotContains(t, me.With("ORCHARD_URL="+strings.Replace(c.Login().URL, "//", "//ci:"+wrong+"@", 1)).Run("ls").Exits(t, 2).Stderr, wrong)
	me.With("ORCHARD_HOME="+t.TempDir()).Run("ls").Exits(t, 2, "is not logged in", "orchard context create")
	assert.Empty(t, c.VMs())
}

func TestWhatIsNoControllerNeverSaysThatAVMIsAbsent(t *testing.T) {
	t.Parallel()
	me := caller.New(t, caller.BuiltIn, "").With("TART_HOST=orchard://")
	for name, answer := range map[string]http.HandlerFunc{
		"a proxy with no route": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotFound) },
		"a bad gateway":         func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"a login page":          func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) },
		"another API":           func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("{}")) },
		"a redirect":            func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(answer)
			defer server.Close()
			assert.Empty(t, me.In(t).With("ORCHARD_URL="+server.URL).Run("vm-status").Exits(t, 1, server.URL).Stdout)
		})
	}
}
