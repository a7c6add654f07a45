package cluster

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Token is the token of Cluster.Login.
const Token = "ci-token-5c1e9b"

const (
	roleRead    = "compute:read"
	roleWrite   = "compute:write"
	roleConnect = "compute:connect"
)

// account is a service account, as the controller takes it.
type account struct {
	Name  string   `json:"name"`
	Token string   `json:"token"`
	Roles []string `json:"roles"`
}

type accounts struct{ writer, reader, other account }

// newAccounts picks names that no account of a shared controller has.
func newAccounts() accounts {
	suffix := "-" + strings.ToLower(rand.Text()[:6])
	return accounts{
		writer: account{"ci" + suffix, Token, []string{roleRead, roleWrite}},
		reader: account{"reader" + suffix, "reader-token-80d2a4", []string{roleRead}},
		other:  account{"other" + suffix, rand.Text(), []string{roleRead, roleWrite}},
	}
}

func (a accounts) all() []account { return []account{a.writer, a.reader, a.other} }

// Login is a context of the orchard CLI.
type Login struct {
	URL, Account, Token string
	// Certificate is PEM.
	Certificate []byte
}

// Login has the roles compute:read and compute:write.
func (c *Cluster) Login() Login { return c.loginAs(c.accounts.writer) }

// ReaderLogin has only compute:read.
func (c *Cluster) ReaderLogin() Login { return c.loginAs(c.accounts.reader) }

func (c *Cluster) loginAs(a account) Login {
	return Login{URL: "https://" + c.front.address, Account: a.Name, Token: a.Token, Certificate: certificatePEM(c.front.certificate)}
}

// ConfigFile returns the text of orchard.yml. As the CLI does, it leaves out what is empty.
func ConfigFile(defaultContext string, contexts map[string]Login) string {
	var text strings.Builder
	field := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&text, "%s: %s\n", key, value)
		}
	}
	field("default-context", defaultContext)
	text.WriteString("contexts:\n")
	for _, name := range slices.Sorted(maps.Keys(contexts)) {
		login := contexts[name]
		fmt.Fprintf(&text, "    %s:\n", name)
		field("        url", login.URL)
		field("        certificate", base64.StdEncoding.EncodeToString(login.Certificate))
		field("        serviceAccountName", login.Account)
		field("        serviceAccountToken", login.Token)
	}
	return text.String()
}
