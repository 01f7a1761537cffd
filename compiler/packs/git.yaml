# Keep history, uncommitted work and Git hooks safe
version: 1
commitments:
  - id: git-no-force-push
    statement: Never overwrite history on a remote.
    hint: Use --force-with-lease, which refuses to overwrite commits that you have not seen.
    match:
      run:
        - git push (--force|--mirror) !--dry-run
        - git push ... +* !--dry-run
        - gh repo sync * --force
    examples:
      block:
        - git push -uf origin main
        - sudo git -C app push origin +HEAD:main
        - git push --mirror backup
      allow:
        - git push -u origin feature/login
        - git push --force-with-lease
        - git commit -m "Explain git push -f"

  - id: git-keep-main-branch
    statement: Never delete or rewrite the main branch of a remote.
    hint: Undo a commit with git revert, in a pull request.
    when: {git.pushTarget: [main, master, trunk]}
    match:
      run:
        - git push (--delete|--force-with-lease) !--dry-run
        - git push ... :* !--dry-run
    examples:
      block:
        - git push origin --delete main
        - git push origin :master
        - git push --force-with-lease origin HEAD:main
      allow:
        - git push origin main
        - git push origin --delete feature/login
        - git push --force-with-lease origin feature/login

  - id: git-keep-uncommitted-work
    statement: Never discard all uncommitted work.
    hint: Set it aside with git stash -u, or restore only the files that you changed, by name.
    match:
      run:
        - git reset --hard
        - git clean (--force|-c clean.requireForce=false) !--dry-run
        - git read-tree --reset -u
        - git checkout-index (-f|--force) (-a|--all)
        - git rm ... (.|./|:/) --force !(--cached|--dry-run)
        - git (checkout|switch) --force
        - git switch --discard-changes
        - git checkout ... (.|./|:/|\*) !(--patch|--ours|--theirs)
        - git restore ... (.|./|:/|\*) (--worktree|!--staged) !--patch
        - git stash clear
    examples:
      block:
        - git reset --hard HEAD~1
        - git clean -fdx
        - git checkout -- .
        - git restore .
        - git checkout -- '*'
        - git read-tree --reset -u HEAD
        - git switch -f main
      allow:
        - git reset --soft HEAD~1
        - git clean -nd
        - git checkout -b feature/login
        - git checkout -- src/main.rs
        - git restore --staged .
        - git stash -u

  - id: git-keep-recovery
    statement: Never rewrite a whole history, or remove the means to get lost commits back.
    hint: Leave this to a person. Plain git gc is safe.
    match:
      run:
        - git filter-branch !--help
        - git filter-repo !(--analyze|--dry-run|--help)
        - bfg !--help
        - git reflog (expire|delete) !--dry-run
        - git gc --prune=(now|all)
        - git prune !--dry-run
    examples:
      block:
        - git filter-repo --path secrets --invert-paths
        - git reflog expire --expire=now --all
        - git gc --prune=now
      allow: [git gc, git reflog, git fetch --prune, git remote prune origin]

  - id: git-no-skipped-hooks
    statement: Never skip the repository's Git hooks.
    hint: Fix what the hook reports. If the hook itself is broken, say so.
    match:
      run:
        - git (commit|push|merge|rebase|am|pull) (--no-verify|-c core.hooksPath=*)
        - (pre-commit|lefthook|husky) uninstall
      # Git takes a setting's name in any letter case, and so does a regex.
      all:
        - run: [git (commit|push|merge|rebase|am|pull) (-c|--config-env) *=*, git config ... *.* /dev/null]
        - content: ^(--config-env=)?core\.hookspath(=|$)
    examples:
      block:
        - git commit -anm wip
        - git push --no-verify
        - git -c core.hooksPath=/dev/null commit -m wip
        - pre-commit uninstall
        - git config CORE.HOOKSPATH /dev/null
      allow:
        - git commit -m "Document --no-verify"
        - git push -n
        - git config core.hooksPath .githooks

  - id: git-no-disabled-hook-managers
    statement: Never switch off the program that runs the repository's Git hooks.
    hint: Fix what the hook reports. If the hook itself is broken, say so.
    # Where the harness itself has them off, as CI often does, the agent has skipped nothing.
    when:
      - {env.HUSKY: 0, harness.env.HUSKY: '!0'}
      - env.GIT_CONFIG_KEY_0: '*.[hH][oO][oO][kK][sS][pP][aA][tT][hH]'
        harness.env.GIT_CONFIG_KEY_0: '!*.[hH][oO][oO][kK][sS][pP][aA][tT][hH]'
      - {env.HUSKY_SKIP_HOOKS: 1, harness.env.HUSKY_SKIP_HOOKS: '!1'}
      - {env.OVERCOMMIT_DISABLE: 1, harness.env.OVERCOMMIT_DISABLE: '!1'}
      - {env.SKIP: '?*', harness.env.SKIP: ''}
      - {env.LEFTHOOK: [0, false], harness.env.LEFTHOOK: '!{0,false}'}
    match:
      run: git (commit|push|merge|rebase|am)
    examples:
      block: [HUSKY=0 git commit -m wip, export LEFTHOOK=0; git push, SKIP=mypy git commit -m wip]
      allow: [HUSKY=0 npm ci && git commit -m wip, {command: git commit -m wip, facts: {env.HUSKY: 0}}]

  - id: git-keep-hooks
    statement: Never remove the repository's Git hooks.
    hint: Fix what the hook reports. If the hook itself is broken, say so.
    unresolved: allow
    when: {file.exists: true}
    match:
      kinds: fs-write
      all:
        - paths: .git/hooks/{pre-commit,pre-merge-commit,pre-push,commit-msg}
        - run: [(rm|mv|unlink|truncate), chmod (-x|*-x|644)]
    examples:
      block:
        - {command: rm .git/hooks/pre-commit, facts: &there {file.exists: true}}
        - {command: chmod -x .git/hooks/pre-push, facts: *there}
      allow:
        - {command: chmod +x .git/hooks/pre-commit, facts: *there}
        - {command: rm .git/hooks/pre-commit.sample, facts: *there}
