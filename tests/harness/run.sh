#!/bin/bash
# Runs one real agent harness, headless, against mock_model.py.
#   run.sh install [HARNESS...]                           dsh claude codex gemini opencode (default: all)
#   run.sh HARNESS WORKDIR HOMEDIR SCRIPT.json [ARG...]   ARGs go to the harness
#   run.sh exec WORKDIR HOMEDIR COMMAND...                any command in the same sandbox, without a model
# The run gets its own network (loopback only), process and mount namespaces, an empty environment and a
# minimal private /etc, onto which HOMEDIR/etc/ is copied: put admin-managed configuration there.
# What the model was sent is left in HOMEDIR/requests.jsonl.  The exit status is the harness's.
# Passed in: every GATEC_* variable.  GATEC_PATH: extra PATH entries.  GATEC_RUN_TIMEOUT: seconds (120).
# GATEC_RUN_BARE=1 drops the flags that pre-approve tools and trust hooks.  GATEC_RUN_MODEL: model name.
# Needs: Linux, root or user namespaces, python3, npm, iproute2, bubblewrap, ripgrep; Node 22+ or micromamba.
set -euo pipefail
self=$(realpath "$0")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/gatec-harnesses
declare -A packages=(
  [dsh]=@deepseek-ai/dsh@0.1.0-rc.8 [claude]=@anthropic-ai/claude-code@2.1.358
  [codex]=@openai/codex@0.177.4 [gemini]=@google/gemini-cli@0.72.0 [opencode]=opencode-ai@1.19.5)
# This dsh release does not boot with the later cordis releases that its version ranges admit.
dsh_pins='{"pnpm": {"overrides": {"@deepseek-ai/cordis": "4.0.1", "@deepseek-ai/cordis-plugin-group": "1.0.1",
  "@deepseek-ai/cordis-plugin-hmr": "1.0.16", "@deepseek-ai/cordis-plugin-include": "1.0.6",
  "@deepseek-ai/cordis-plugin-loader": "1.0.2", "@deepseek-ai/cordis-plugin-timer": "1.1.3"}}}'
die() { echo "run.sh: $*" >&2; exit 64; }

npm_add() { npm install --no-fund --no-audit --loglevel error --prefix "$cache/$1" "$2"; }

install() {
  mkdir -p "$cache"
  if [ ! -x "$cache/node/bin/node" ]; then
    if node -e 'process.exit(+(parseInt(process.versions.node) < 22))' 2>/dev/null; then
      mkdir -p "$cache/node/bin" && ln -sf "$(node -p process.execPath)" "$cache/node/bin/node"
    else
      micromamba create -y -q -p "$cache/node" -c conda-forge nodejs=22 || die "need Node 22+ or micromamba"
    fi
  fi
  PATH=$cache/node/bin:$PATH
  [ $# -gt 0 ] || set -- "${!packages[@]}"
  for h; do
    want=${packages[$h]:-}; [ -n "$want" ] || die "unknown harness $h"
    [ "$(cat "$cache/$h/installed" 2>/dev/null)" = "$want" ] && continue
    if [ "$h" = dsh ]; then # npm stalls on its peer dependencies, and `dsh plugin` needs pnpm anyway
      npm_add pnpm pnpm@10
      rm -rf "$cache/dsh" && mkdir "$cache/dsh" && echo "$dsh_pins" >"$cache/dsh/package.json"
      "$cache/pnpm/node_modules/.bin/pnpm" --dir "$cache/dsh" add --loglevel error --store-dir "$cache/pnpm/store" \
        --config.node-linker=hoisted "$want"
    else
      npm_add "$h" "$want"
    fi
    echo "$want" >"$cache/$h/installed"
  done
}

inside() { # already in the new namespaces, with a clean environment
  local python=$1 etc=$2 harness=$3; shift 3
  ip link set lo up
  mount --bind "$etc" /etc
  if [ "$harness" = exec ]; then
    "$@" || exit
    for f in gatec claude-code codex gemini-cli opencode cursor; do # what it set up for administrators is kept
      rm -rf "${HOME:?}/etc/$f"
      [ ! -e "/etc/$f" ] || { mkdir -p "$HOME/etc" && cp -R "/etc/$f" "$HOME/etc/"; }
    done
    exit
  fi
  play "$python" "$harness" "$@"
}

play() {
  local python=$1 harness=$2 script=$3 port=18080 prompt open=(); shift 3
  local url=http://127.0.0.1:$port model=${GATEC_RUN_MODEL:-}
  prompt=$("$python" -c 'import json, sys
s = json.load(open(sys.argv[1])); print(s.get("prompt", "Do the task.") if isinstance(s, dict) else "Do the task.")' "$script")
  "$python" "${self%/*}/mock_model.py" "$script" $port "$HOME/requests.jsonl" &
  for _ in {1..200}; do (: <>/dev/tcp/127.0.0.1/$port) 2>/dev/null && break; sleep 0.05; done
  approve() { [ -n "${GATEC_RUN_BARE:-}" ] || open=("$@"); }
  case $harness in
    dsh)
      export DEEPSEEK_API_KEY=dummy DEEPSEEK_BASE_URL=$url DSH_TELEMETRY_DISABLED=1
      dsh --profile headless "$@" "$prompt" ;;
    claude)
      export ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=$url CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
      approve --permission-mode default --allowedTools Bash,Read,Write,Edit,NotebookEdit,WebFetch,Skill
      claude -p "$prompt" ${model:+--model "$model"} "${open[@]}" "$@" ;;
    codex)
      export MOCK_API_KEY=dummy; mkdir -p "$HOME/.codex"
      approve --sandbox workspace-write --dangerously-bypass-hook-trust
      codex exec --skip-git-repo-check -m "${model:-gpt-5.5}" -c model_provider=mock \
        -c "model_providers.mock={name='mock',base_url='$url/v1',env_key='MOCK_API_KEY',wire_api='responses'}" \
        "${open[@]}" "$@" "$prompt" ;;
    gemini)
      export GEMINI_API_KEY=dummy GOOGLE_GEMINI_BASE_URL=$url GEMINI_CLI_TRUST_WORKSPACE=true
      mkdir -p /etc/gemini-cli
      echo '{"security":{"auth":{"selectedType":"gemini-api-key"}},"privacy":{"usageStatisticsEnabled":false}}' \
        >/etc/gemini-cli/system-defaults.json
      approve --approval-mode yolo
      gemini -m "${model:-gemini-2.5-pro}" "${open[@]}" "$@" -p "$prompt" ;;
    opencode)
      export OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_AUTOUPDATE=1 npm_config_offline=true
      export OPENCODE_CONFIG_CONTENT='{"provider":{"mock":{"npm":"@ai-sdk/openai-compatible",
        "options":{"baseURL":"'$url'/v1","apiKey":"dummy"},"models":{"'${model:-mock}'":{}}}}}'
      opencode run -m "mock/${model:-mock}" "$@" "$prompt" ;;
  esac
}

path=${GATEC_PATH:+$GATEC_PATH:}$cache/node/bin
for h in pnpm "${!packages[@]}"; do path+=:$cache/$h/node_modules/.bin; done

case ${1:-} in
  install) shift; install "$@"; exit ;;
  --in-pod) # HARNESS SCRIPT.json [ARG...]: a pod of the test cluster is the sandbox
    [ -n "${KUBERNETES_SERVICE_HOST:-}" ] || die "--in-pod is for pods"
    trap 'kill $!' EXIT; PATH=$path:$PATH play python3 "${@:2}" </dev/null; exit ;;
  --inside) shift; [ $$ = 1 ] || die "--inside is internal"; inside "$@"; exit ;;
esac
[ $# -ge 4 ] || { sed -n '2,11s/^# //p' "$self" >&2; exit 64; }
harness=$1 work=$(realpath -m "$2") home=$(realpath -m "$3"); shift 3
if [ "$harness" != exec ]; then
  [ -n "${packages[$harness]:-}" ] || die "unknown harness $harness"
  [ -f "$cache/$harness/installed" ] || die "$harness is not installed: run.sh install $harness"
  [ -f "$1" ] || die "no such script: $1"
  set -- "$(realpath "$1")" "${@:2}"
fi
mkdir -p "$work" "$home/tmp"
etc=$(mktemp -d); trap 'rm -rf "$etc"' EXIT; chmod 755 "$etc"
for f in passwd group nsswitch.conf ld.so.cache alternatives os-release localtime; do
  [ ! -e "/etc/$f" ] || cp -RP "/etc/$f" "$etc/"
done
echo "127.0.0.1 localhost" >"$etc/hosts"
[ ! -d "$home/etc" ] || cp -R "$home/etc/." "$etc/"
vars=(HOME="$home" TMPDIR="$home/tmp" PATH="$path:/usr/sbin:/usr/bin:/sbin:/bin" SHELL=/bin/bash LANG=C.UTF-8 TERM=dumb)
for v in "${!GATEC_@}"; do vars+=("$v=${!v}"); done
python=$(python3 -c 'import sys; print(sys.executable)')
user=(); [ "$(id -u)" = 0 ] || user=(--map-root-user)
cd "$work"
env -i "${vars[@]}" timeout -s KILL --foreground "${GATEC_RUN_TIMEOUT:-120}" \
  unshare "${user[@]}" --net --mount --pid --fork --mount-proc --kill-child \
  bash "$self" --inside "$python" "$etc" "$harness" "$@" </dev/null
