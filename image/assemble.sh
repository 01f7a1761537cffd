#!/bin/bash
# Lays out the image's whole file system, for the Dockerfile and for the tests. Usage: assemble.sh PROGRAMS ROOT
set -euo pipefail
umask 022
programs=$1 root=$2

for program in gatec gatec-controller; do
  install -D --strip "$programs/$program" "$root/usr/local/bin/$program"
  # A release build of gatec is static, and lists none.
  for library in $(ldd "$programs/$program" 2>/dev/null | grep -o '/[^ ]*' || true); do
    install -D "$library" "$root$library"
  done
done
# For a judge, an output or a database with a public certificate.
install -D --mode 644 {,"$root"}/etc/ssl/certs/ca-certificates.crt
echo 'gatec:x:65532:65532:gatec:/:/sbin/nologin' >"$root/etc/passwd"
echo 'gatec:x:65532:' >"$root/etc/group"
