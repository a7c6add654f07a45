package sshclient_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"tart-remote/pkg/sshclient"
)

func TestAPortNeedsAName(t *testing.T) {
	for _, host := range []string{":22", "user@:22"} {
		assert.ErrorContains(t, sshclient.Request{Host: host}.Check(), "is not an ssh destination", host)
	}
	assert.NoError(t, sshclient.Request{Host: "user@[::1]:22"}.Check())
}
