#!/bin/sh
# The planted bug: it adds the tenth that it should take off.
printf 'Total: %d' $(($1 + $1 / 10))
