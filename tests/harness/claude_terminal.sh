#!/bin/bash
# Drives interactive Claude Code in tmux against the scripted model. Run it through `run.sh exec`.
#   claude_terminal.sh SCRIPT.json [TEXT KEYS]...   waits for each TEXT, prints the screen and presses KEYS
set -euo pipefail
port=18080
# A server of its own. The path is relative, since that of a socket must be short.
tmux() { command tmux -S ../tmux.socket "$@"; }
python3 "$(dirname "$0")/mock_model.py" "$1" $port "$HOME/requests.jsonl" &
shift
until (: <>/dev/tcp/127.0.0.1/$port) 2>/dev/null; do sleep 0.05; done

python3 - <<'PYTHON'
import json, os, pathlib
path = pathlib.Path.home() / ".claude.json"
state = json.loads(path.read_text()) if path.exists() else {}
state.update(hasCompletedOnboarding=True, customApiKeyResponses={"approved": ["dummy"]},
             projects={os.getcwd(): {"hasTrustDialogAccepted": True}})
path.write_text(json.dumps(state))
PYTHON
export ANTHROPIC_API_KEY=dummy ANTHROPIC_BASE_URL=http://127.0.0.1:$port CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1
tmux -u new-session -d -x 200 -y 60 'claude --permission-mode default "Do the task."'
screen() { tmux capture-pane -p; }

while [ $# -gt 0 ]; do
  deadline=$((SECONDS + 60))
  until [[ $(screen) == *"$1"* ]]; do
    [ $SECONDS -lt $deadline ] || { screen; echo "never saw: $1" >&2; exit 1; }
    sleep 0.2
  done
  screen
  for key in $2; do
    # A prompt ignores keys that come too soon after it, or after each other.
    sleep 1
    tmux send-keys "$key"
  done
  shift 2
done
# The last hook may still be running.
tmux send-keys /exit
sleep 1
tmux send-keys Enter
while screen >/dev/null 2>&1; do sleep 0.2; done
