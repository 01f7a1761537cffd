#!/usr/bin/env bash
# The whole path on one machine: compile a policy, serve it, sync it, put an agent's calls through the hook, and read
# the collected events. The calls are only checked, never run, and everything lives in a temporary folder.
# GATEC_BIN names a folder with gatec and gatec-controller. Without it, they are those of the release
# archive that this is part of, or else Cargo builds them.
set -euo pipefail
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

if [[ -z ${GATEC_BIN:-} && -x $repository/bin/gatec ]]; then
  GATEC_BIN=$repository/bin
elif [[ -z ${GATEC_BIN:-} ]]; then
  echo "Building gatec and gatec-controller. The first build takes a few minutes." >&2
  built=$(cd "$repository" && cargo build --package gatec --package gatec-controller --message-format json-render-diagnostics)
  GATEC_BIN=$(sed -n 's|.*"executable":"\([^"]*\)/gatec".*|\1|p' <<<"$built")
fi
PATH=$(cd "$GATEC_BIN" && pwd):$PATH

scratch=$(mktemp -d)
controller=
clean_up() {
  if [[ $controller ]] && kill "$controller" 2>/dev/null; then wait "$controller" || true; fi
  rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT TERM

cp -R "$repository/examples/quickstart" "$scratch/policy"
cd "$scratch"
mkdir app home
secret() { od -An -N16 -tx1 /dev/urandom | tr -d ' \n'; }
GATEC_TOKEN=$(secret) GATEC_ADMIN_TOKEN=$(secret)
export GATEC_TOKEN GATEC_ADMIN_TOKEN GATEC_HOME=$scratch/state HOME=$scratch/home XDG_CONFIG_HOME=$scratch/home/.config

show() {
  printf '\n$ %s\n' "$*"
  "$@" 2>&1
}

show gatec compile policy/commitments.yaml -o policy.bundle

serve=(gatec-controller --standalone policy --listen 127.0.0.1:0 --store events.db)
printf '\n$ %s &\n' "${serve[*]}"
: >controller.log
"${serve[@]}" 2>>controller.log &
controller=$!
until server=$(sed -n 's/.*"url":"\([^"]*\)".*/\1/p' controller.log) && [[ $server ]]; do
  kill -0 "$controller" 2>/dev/null || { cat controller.log >&2; exit 1; }
  sleep 0.1
done
echo "listening on $server"

show gatec sync --server "$server" --once

# Sends the hook what Claude Code sends it before a shell command.
call() {
  local answer
  answer=$(gatec hook claude <<JSON
{"hook_event_name": "PreToolUse", "session_id": "quickstart", "cwd": "$scratch/app",
 "tool_name": "Bash", "tool_input": {"command": "$1"}}
JSON
  )
  if [[ $answer == *'"permissionDecision":"deny"'* ]]; then
    echo "DENIED   $1"
    printf '%b\n' "$(sed -E 's/.*"permissionDecisionReason":"(([^"\\]|\\.)*)".*/\1/; s/\\"/"/g' <<<"$answer")" | sed 's/^/           /'
  else
    echo "allowed  $1"
  fi
}

printf '\n$ gatec hook claude    # once for each tool call\n'
call "git push --force-with-lease origin topic"
call "cargo test && sudo git -C . push -uf origin main"
call "git commit -m 'Explain why git push -f is banned'"
call "grep TOKEN config/../.env"
call "cd .github && echo 'on: push' > workflows/release.yml"

show gatec sync --server "$server" --once
show gatec events --server "$server"
