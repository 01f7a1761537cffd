#!/usr/bin/env bash
# Checks the alert rules, and the dashboard's queries, with promtool. Needs promtool, or Debian 12.
set -euo pipefail
cd "$(dirname "$0")"

tools=${XDG_CACHE_HOME:-$HOME/.cache}/gatec-promtool
promtool=$(command -v promtool || echo "$tools/usr/bin/promtool")
if [ ! -x "$promtool" ]; then
  # Unpacked, since installing Debian's package would start a server.
  mkdir -p "$tools"
  (cd "$tools" && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb .)
fi
files=../../charts/gatec/files
"$promtool" check rules "$files/alerts.yaml"
"$promtool" test rules alerts.test.yaml

# promtool parses queries only as rules.
rules=$(mktemp)
trap 'rm "$rules"' EXIT
{
  echo 'groups: [{name: dashboard, rules: ['
  sed -nE 's/[$]__(rate_interval|range)/5m/g; s/^ *"expr": (".*"),?$/  {record: query, expr: \1},/p' "$files/dashboard.json"
  echo ']}]'
} >"$rules"
"$promtool" check rules --lint=none "$rules" | grep -F "SUCCESS: $(grep -c '"expr"' "$files/dashboard.json") rules found"
