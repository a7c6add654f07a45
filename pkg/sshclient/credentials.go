package sshclient

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// credentials are what the built-in client offers to one host.
type credentials struct {
	ctx   context.Context
	host  *hostConfig
	agent net.Conn
	// tried says that the handshake got as far as the login.
	tried bool
	// problems say why a key could not be offered.
	problems []error
}

func (c *credentials) close() {
	if c.agent != nil {
		c.agent.Close()
	}
}

func (c *credentials) methods() []ssh.AuthMethod {
	// All keys are in one method: the library never tries a second of a kind.
	methods := []ssh.AuthMethod{ssh.PublicKeysCallback(c.signers)}
	tries := 3
	if c.host.req.Password != "" {
		tries = 1
	} else if c.host.req.Ask == nil {
		return methods
	}
	return append(methods,
		ssh.RetryableAuthMethod(ssh.KeyboardInteractive(c.answer), tries),
		ssh.RetryableAuthMethod(ssh.PasswordCallback(func() (string, error) {
			return c.ask(fmt.Sprintf("%s@%s's password: ", c.host.user(), c.host.name()))
		}), tries))
}

func (c *credentials) ask(question string) (string, error) {
	c.tried = true
	if password := c.host.req.Password; password != "" {
		if !strings.Contains(strings.ToLower(question), "password") {
			return "", fmt.Errorf("the server asks %q, and only a password was given", question)
		}
		return string(password), nil
	}
	answer, err := c.host.req.Ask(c.ctx, question)
	return string(answer), err
}

func (c *credentials) answer(_, instruction string, questions []string, _ []bool) ([]string, error) {
	answers := make([]string, len(questions))
	for i, question := range questions {
		var err error
		question = fmt.Sprintf("%s\n(%s@%s) %s", instruction, c.host.user(), c.host.name(), question)
		if answers[i], err = c.ask(strings.TrimLeft(question, "\n")); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// signers follows ssh's order: the named keys that the agent has, the agent's
// other keys, and then the named keys in files.
func (c *credentials) signers() ([]ssh.Signer, error) {
	c.tried = true
	held := c.agentKeys()
	var named, inFiles []ssh.Signer
	for _, file := range c.host.paths("identityfile", "~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519") {
		public, signer, err := c.readKey(file)
		i := slices.IndexFunc(held, func(s ssh.Signer) bool {
			return public != nil && bytes.Equal(s.PublicKey().Marshal(), public.Marshal())
		})
		switch {
		case i >= 0:
			named, held = append(named, held[i]), slices.Delete(held, i, i+1)
		case err == nil:
			inFiles = append(inFiles, withCertificate(file, signer)...)
		case !errors.Is(err, os.ErrNotExist) || c.host.first("identityfile") != "":
			c.problems = append(c.problems, fmt.Errorf("the key %s: %w", file, err))
		}
	}
	if strings.EqualFold(c.host.first("identitiesonly"), "yes") {
		held = nil
	}
	return slices.Concat(named, held, inFiles), nil
}

func (c *credentials) agentKeys() []ssh.Signer {
	socket := cmp.Or(c.host.first("identityagent"), "SSH_AUTH_SOCK")
	if socket == "SSH_AUTH_SOCK" || strings.HasPrefix(socket, "$") && !strings.HasPrefix(socket, "${") {
		socket = c.host.req.getenv(strings.TrimPrefix(socket, "$"))
	}
	if socket == "" || socket == "none" {
		return nil
	}
	var keys []ssh.Signer
	conn, err := net.Dial("unix", c.host.path(socket))
	if err == nil {
		c.agent = conn
		context.AfterFunc(c.ctx, c.close)
		keys, err = agent.NewClient(conn).Signers()
	}
	if err != nil {
		c.problems = append(c.problems, fmt.Errorf("the agent: %w", err))
	}
	return keys
}

// readKey gives the public half even when the private half is out of reach.
func (c *credentials) readKey(file string) (ssh.PublicKey, ssh.Signer, error) {
	public := cmp.Or(readPublicKey(file+".pub"), readPublicKey(file))
	text, err := os.ReadFile(file)
	if err != nil {
		return public, nil, err
	}
	signer, err := ssh.ParsePrivateKey(text)
	if err == nil {
		return signer.PublicKey(), signer, nil
	}
	locked, ok := errors.AsType[*ssh.PassphraseMissingError](err)
	if ok {
		public = cmp.Or(locked.PublicKey, public)
	}
	if !ok || public == nil || c.host.req.Ask == nil {
		return public, nil, err
	}
	return public, lockedKey{public, sync.OnceValues(func() (ssh.Signer, error) {
		passphrase, err := c.ask(fmt.Sprintf("Enter passphrase for key '%s': ", file))
		if err != nil {
			return nil, err
		}
		return ssh.ParsePrivateKeyWithPassphrase(text, []byte(passphrase))
	})}, nil
}

// readPublicKey is nil if the file holds none.
func readPublicKey(file string) ssh.PublicKey {
	text, _ := os.ReadFile(file)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

// withCertificate puts the certificate that lies beside a key before the key.
func withCertificate(file string, key ssh.Signer) []ssh.Signer {
	if certificate, ok := readPublicKey(file + "-cert.pub").(*ssh.Certificate); ok {
		if certified, err := ssh.NewCertSigner(certificate, key); err == nil {
			return []ssh.Signer{certified, key}
		}
	}
	return []ssh.Signer{key}
}

// lockedKey asks for its passphrase only once the host has accepted the key.
type lockedKey struct {
	public ssh.PublicKey
	unlock func() (ssh.Signer, error)
}

func (k lockedKey) PublicKey() ssh.PublicKey { return k.public }

func (k lockedKey) Sign(random io.Reader, data []byte) (*ssh.Signature, error) {
	return k.SignWithAlgorithm(random, data, "")
}

func (k lockedKey) SignWithAlgorithm(random io.Reader, data []byte, algorithm string) (*ssh.Signature, error) {
	signer, err := k.unlock()
	if err != nil {
		return nil, err
	}
	return signer.(ssh.AlgorithmSigner).SignWithAlgorithm(random, data, algorithm) // every parsed key is one
}
