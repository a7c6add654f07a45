package orchard

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"tart-remote/pkg/api"
)

const (
	scheme      = "orchard://"
	defaultPort = "6120"
)

// The variables that the orchard CLI reads. All but the first change its default context.
const (
	HomeVariable    = "ORCHARD_HOME"
	URLVariable     = "ORCHARD_URL"
	AccountVariable = "ORCHARD_SERVICE_ACCOUNT_NAME"
	TokenVariable   = "ORCHARD_SERVICE_ACCOUNT_TOKEN"
)

// ParseHost returns the context that a --host names, which is empty for the default one.
func ParseHost(host string) (context string, isOrchard bool) {
	if !strings.EqualFold(host[:min(len(host), len(scheme))], scheme) {
		return "", false
	}
	return strings.TrimSuffix(host[len(scheme):], "/"), true
}

// configFile is the orchard CLI's orchard.yml.
type configFile struct {
	Default  string                   `yaml:"default-context"`
	Contexts map[string]configContext `yaml:"contexts"`
}

type configContext struct {
	URL         string `yaml:"url"`
	Certificate string `yaml:"certificate"`
	Account     string `yaml:"serviceAccountName"`
	Token       string `yaml:"serviceAccountToken"`
}

// login is a controller and an account there.
type login struct {
	url     url.URL
	account string
	token   api.Secret
	// tls is nil unless a certificate is pinned.
	tls *tls.Config
}

func readLogin(context string) (login, error) {
	path, err := api.LocalPath(filepath.Join(cmp.Or(variable(HomeVariable), "~"), ".orchard", "orchard.yml"))
	if err != nil {
		return login{}, err
	}
	var config configFile
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.Unmarshal(data, &config)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return login{}, api.Errorf(api.Failed, "cannot read the orchard CLI's login in %s: %w", path, err).WithFix(logInFix)
	}
	chosen, found := config.find(cmp.Or(context, config.Default))
	if context == "" { // a token for the default cluster must not go to another
		chosen.URL = cmp.Or(variable(URLVariable), chosen.URL)
		chosen.Account = cmp.Or(variable(AccountVariable), chosen.Account)
		chosen.Token = cmp.Or(variable(TokenVariable), chosen.Token)
	}
	switch {
	case found || chosen.URL != "":
		return chosen.login()
	case len(config.Contexts) == 0:
		return login{}, api.Errorf(api.Usage, "the orchard CLI is not logged in to a cluster: %s has no context", path).WithFix(logInFix)
	}
	return login{}, api.Errorf(api.Usage, "%s has no %s", path, describeContext(context)).
		WithFix("give --host %sNAME with one of these: %s", scheme, strings.Join(slices.Sorted(maps.Keys(config.Contexts)), ", "))
}

const logInFix = "log in with `orchard context create ADDRESS`"

func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

func describeContext(name string) string {
	if name == "" {
		return "default context"
	}
	return fmt.Sprintf("context %q", name)
}

// find ignores letter case where that leaves no doubt.
func (c configFile) find(name string) (configContext, bool) {
	alike := slices.DeleteFunc(slices.Collect(maps.Keys(c.Contexts)), func(other string) bool { return !strings.EqualFold(other, name) })
	if len(alike) == 1 {
		name = alike[0]
	}
	context, found := c.Contexts[name]
	return context, found
}

func (c configContext) login() (l login, err error) {
	l = login{account: strings.TrimSpace(c.Account), token: api.Secret(strings.TrimSpace(c.Token))}
	if l.url, err = parseAddress(c.URL); err != nil || c.Certificate == "" {
		return l, err
	}
	if l.url.Scheme != "https" {
		return l, api.Errorf(api.Usage, "the Orchard context pins a certificate, which %s would not show", &l.url).WithFix("give the address as https://")
	}
	pinned, err := parseCertificate(c.Certificate)
	if err != nil {
		return l, api.Errorf(api.Failed, "cannot read the certificate that the Orchard context pins: %w", err).WithFix(logInFix)
	}
	l.tls = &tls.Config{RootCAs: x509.NewCertPool()}
	l.tls.RootCAs.AddCert(pinned)
	if len(pinned.DNSNames) > 0 { // a controller's own certificate does not name its address
		l.tls.ServerName = pinned.DNSNames[0]
	}
	return l, nil
}

// parseAddress does not quote a bad address, which may hold the token.
func parseAddress(text string) (url.URL, error) {
	bare := !strings.Contains(text, "://")
	if bare {
		text = "https://" + text
	}
	address, err := url.Parse(strings.TrimRight(text, "/"))
	if err != nil || address.Host == "" || address.User != nil || address.RawQuery != "" || address.Scheme != "https" && address.Scheme != "http" {
		return url.URL{}, api.Errorf(api.Usage, "the address of the Orchard controller is not of the form https://HOST:PORT").
			WithFix("correct %s, or %s", URLVariable, logInFix)
	}
	if bare && address.Port() == "" {
		address.Host = net.JoinHostPort(address.Hostname(), defaultPort)
	}
	return *address, nil
}

func parseCertificate(encoded string) (*x509.Certificate, error) {
	text, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errors.New("it is not PEM")
	}
	return x509.ParseCertificate(block.Bytes)
}
