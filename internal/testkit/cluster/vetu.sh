#!/bin/sh
# Plays vetu for a real Orchard worker, by passing its arguments to the test.
# A worker reports the first line of stderr, so the test's error goes there.
exec curl --disable --silent --fail --noproxy '*' --unix-socket "$VETU_SOCKET" --data-raw "$*" \
	--write-out '%{stderr}%header{vetu-error}' http://localhost/
