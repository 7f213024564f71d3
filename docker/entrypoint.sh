#!/bin/sh
# Runs its arguments. Hadoop needs a user name, so an unknown user id gets one through nss_wrapper.
set -eu
[ -w "${HOME:-}" ] || export HOME=/tmp
if ! getent passwd "$(id -u)" >/dev/null; then
  NSS_WRAPPER_PASSWD=$(mktemp)
  echo "cbtext:x:$(id -u):$(id -g)::$HOME:/bin/false" >"$NSS_WRAPPER_PASSWD"
  export NSS_WRAPPER_PASSWD NSS_WRAPPER_GROUP=/etc/group LD_PRELOAD=libnss_wrapper.so
fi
exec "$@"
