package sshclient

import (
	"net"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"tart-remote/pkg/api"
)

// knownHosts checks a host's key strictly, whatever StrictHostKeyChecking says.
type knownHosts struct {
	db      *knownhosts.HostKeyDB
	address string
	// file is where the user would add a key.
	file string
}

func readKnownHosts(host *hostConfig) (knownHosts, error) {
	own := host.paths("userknownhostsfile", "~/.ssh/known_hosts", "~/.ssh/known_hosts2")
	files := slices.Concat(own, host.paths("globalknownhostsfile", "/etc/ssh/ssh_known_hosts"))
	db, err := knownhosts.NewDB(slices.DeleteFunc(files, isMissing)...)
	if err != nil {
		return knownHosts{}, api.Errorf(api.Failed, "cannot read the known hosts: %w", err).WithFix("mend or remove that line")
	}
	address := net.JoinHostPort(host.name(), host.port())
	if alias := host.first("hostkeyalias"); strings.Contains(alias, "]:") {
		address = alias
	} else if alias != "" {
		address = net.JoinHostPort(alias, defaultPort)
	}
	return knownHosts{db: db, address: address, file: own[0]}, nil
}

func isMissing(file string) bool {
	_, err := os.Stat(file)
	return err != nil
}

func (k knownHosts) check(address string, _ net.Addr, key ssh.PublicKey) error {
	err := k.db.HostKeyCallback()(address, &net.TCPAddr{}, key)
	add := "echo " + shellescape.Quote(knownhosts.Line([]string{address}, key)) + " >> " + shellescape.Quote(k.file)
	switch {
	case knownhosts.IsHostKeyChanged(err):
		return api.Errorf(api.Failed, "%w: it is now %s", errChangedKey, ssh.FingerprintSHA256(key)).
			WithFix("if the host was reinstalled, remove the lines for %s from %s; if not, someone may be in between", knownhosts.Normalize(address), k.file)
	case knownhosts.IsHostUnknown(err):
		return api.Errorf(api.Failed, "%w: it is %s", errUnknownKey, ssh.FingerprintSHA256(key)).
			WithFix("if `ssh-keygen -lf` prints the same for one of the host's /etc/ssh/*.pub, run: %s", add)
	default:
		return err
	}
}
