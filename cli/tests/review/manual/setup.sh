#!/usr/bin/env bash
# Makes what a page's examples take for granted, in a scratch repository: setup.sh PAGE README_POLICY.
set -euo pipefail

hook() {
  gatec hook claude >/dev/null <<<"{\"hook_event_name\": \"PreToolUse\", \"session_id\": \"s\", \"cwd\": \"$PWD\",
    \"tool_name\": \"$1\", \"tool_input\": $2}"
}

case $1 in first-policy.md | harnesses.md | install.md) exit ;; esac
printf %s "$2" >COMMITMENTS.yaml
git add .
git -c user.name=dev -c user.email=dev@example.com commit --quiet --message Begin

case $1 in
checkpoints.md)
  echo 'checkpoints: {enabled: true}' >>COMMITMENTS.yaml
  mkdir notes src && touch notes/plan.md src/lib.rs
  hook Bash '{"command": "rm -r notes"}'
  rm -r notes
  hook Write '{"file_path": "src/new.rs", "content": ""}'
  touch src/new.rs
  ;;
diff.md)
  cat >COMMITMENTS.yaml <<'YAML'
commitments:
  - {id: no-force-push, statement: Never overwrite history., match: {run: git push (--force|-f)}}
  - {id: secrets-unread, statement: Never read credentials., match: {kinds: fs-read, paths: .env}}
YAML
  git -c user.name=dev -c user.email=dev@example.com commit --quiet --all --message Old
  git update-ref refs/remotes/origin/main HEAD
  cat >COMMITMENTS.yaml <<'YAML'
version: 1
commitments:
  - id: no-force-push
    statement: Never overwrite history.
    match:
      run: git push (--force|-f) origin

  - id: secrets-unread
    statement: Never read credentials.
    match: {kinds: fs-read, paths: "**/.env"}
YAML
  ;;
review.md)
  mkdir -p .claude ~/.claude/projects/-app ~/.codex/sessions ~/.codex/rules
  echo '{"permissions": {"deny": ["Bash(git push *)"]}}' >.claude/settings.json
  echo 'prefix_rule(pattern=["git", "push"], decision="forbidden")' >~/.codex/rules/default.rules
  for command in 'git status' 'git push -f origin fix' 'make test'; do
    echo '{"type": "assistant", "timestamp": "2027-01-02T10:00:00Z", "sessionId": "5f0c", "cwd": "/app", "message":' \
      "{\"content\": [{\"type\": \"tool_use\", \"id\": \"$command\", \"name\": \"Bash\", \"input\": {\"command\": \"$command\"}}]}}"
  done >~/.claude/projects/-app/5f0c.jsonl
  cat >COMMITMENTS.yaml <<'YAML'
commitments:
  - id: no-force-push
    statement: Never overwrite history.
    match: {run: git push (--force|-f)}
    examples: {block: git push -f, allow: git push}
  - id: no-deploys
    statement: Never deploy.
    match: {run: deploy}
    examples: {block: deploy}
YAML
  ;;
esac
