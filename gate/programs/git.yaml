# Git. A path is read when its text is shown or stored, and written when its working copy changes.

git:
  optionsBeforeSubcommand: true
  flags:
    [-p --paginate, -P --no-pager, --bare, --no-replace-objects, --literal-pathspecs, --glob-pathspecs,
     --noglob-pathspecs, --icase-pathspecs, --no-optional-locks, --no-lazy-fetch, --no-advice, -v --version]
  options:
    {-C: directory, --git-dir: fact:env.GIT_DIR, --work-tree: fact:env.GIT_WORK_TREE, -c: text, --config-env: text,
     --namespace: text, --attr-source: text, --exec-path: text?}
  subcommands:
    add:
      aliases: [stage]
      syntax: gnu
      flags:
        [-n --dry-run, -v --verbose, -i --interactive, -p --patch, -e --edit, -f --force, -u --update, --renormalize,
         -N --intent-to-add, -A --all, --ignore-removal, --refresh, --ignore-errors, --ignore-missing, --sparse,
         --pathspec-file-nul]
      options: {--pathspec-from-file: read, --chmod: text}
      operands: [git-object...]
      cases:
        - {with: [-n -N], operands: [text...]}
    am:
      syntax: gnu
      flags:
        [-i --interactive, -n --no-verify, --verify, -3 --3way, -q --quiet, -s --signoff, -u --utf8, -k --keep,
         --keep-non-patch, -m --message-id, --keep-cr, -c --scissors, --ignore-space-change, --ignore-whitespace,
         --reject, --resolvemsg, --continue, -r --resolved, --skip, --abort, --quit, --retry, --allow-empty,
         --committer-date-is-author-date, --ignore-date, --rerere-autoupdate]
      options:
        {--quoted-cr: text, --whitespace: text, --directory: text, --exclude: text, --include: text, -C: text, -p: text,
         --patch-format: text, --show-current-patch: text?, -S --gpg-sign: text?, --empty: text}
      operands: [patch-file...]
      stdin: patch
      cases:
        - {with: [--abort --continue --skip --quit --show-current-patch], stdin: text}
    apply:
      syntax: gnu
      flags:
        [--no-add, --add, --stat, --numstat, --summary, --check, --index, -N --intent-to-add, --cached, --unsafe-paths,
         --apply, -3 --3way, --ours, --theirs, --union, -z, --ignore-space-change, --ignore-whitespace, -R --reverse,
         --unidiff-zero, --reject, --allow-overlap, -v --verbose, -q --quiet, --inaccurate-eof, --recount,
         --allow-empty]
      options:
        {--exclude: text, --include: text, -p: text, --build-fake-ancestor: text, -C: text, --whitespace: text,
         --directory: text}
      operands: [patch-file...]
      stdin: patch
      cases:
        - {with: [--check --stat --numstat --summary --cached], operands: [read...], stdin: text}
        - {with: [--apply], operands: [patch-file...], stdin: patch}
    archive:
      syntax: gnu
      flags: [--worktree-attributes, -v --verbose, -l --list]
      options:
        {--add-file: read, -o --output: write, --remote: git-remote, --format: text, --prefix: text,
         --add-virtual-file: text, --mtime: text, --exec: text}
      operands: [text, read...]
    bisect:
      subcommands:
        run: {operands: [command]}
    blame:
      aliases: [annotate]
      syntax: gnu
      flags:
        [--incremental, -b, --root, --show-stats, --progress, --score-debug, -f --show-name, -n --show-number,
         -p --porcelain, --line-porcelain, -c, -t, -l, -s, -e --show-email, -w, --color-lines, --color-by-age,
         --minimal]
      options:
        {--contents: read, --ignore-rev: text, --ignore-revs-file: text, -S: text, -C: text?, -M: text?, -L: text,
         --abbrev: text?}
      operands: [text?, read]
    branch:
      syntax: gnu
      flags:
        [-v --verbose, -q --quiet, --unset-upstream, -r --remotes, -a --all, -d --delete, -D, -m --move, -M,
         --omit-empty, -c --copy, -C, -l --list, --show-current, --create-reflog, --edit-description, -f --force,
         -i --ignore-case, --recurse-submodules, --no-track]
      options:
        {-t --track: text?, -u --set-upstream-to: text, --color: text?, --contains: text, --no-contains: text,
         --abbrev: text?, --merged: text, --no-merged: text, --column: text?, --sort: text, --points-at: text,
         --format: text}
      implies:
        {-D: [--delete, --force], -M: [--move, --force], -C: [--copy, --force], '-d, -f': [-D], '-m, -f': [-M],
         '-c, -f': [-C]}
    bundle:
      subcommands:
        create: {operands: [write, text...]}
    cat-file:
      flags: [-p, -t, -s, -e, --batch, --batch-check, --textconv]
      operands: [git-object...]
      cases:
        - {with: [-t -s -e], operands: [text...]}
    checkout:
      syntax: gnu
      flags:
        [-l, --guess, --overlay, -q --quiet, --progress, -m --merge, -d --detach, -f --force, --overwrite-ignore,
         --ignore-other-worktrees, -2 --ours, -3 --theirs, -p --patch, --ignore-skip-worktree-bits, --pathspec-file-nul,
         --no-track]
      options:
        {-b: set:git.branch, -B: set:git.branch, --orphan: set:git.branch, --recurse-submodules: text?,
         --conflict: text, -t --track: text?, --pathspec-from-file: text}
      operands: [git-checkout...]
      reach: tree
      cases:
        - {with: [-b -B --orphan --detach], operands: [text...]}
        - {with: [--ours --theirs], operands: [write...]}
    switch:
      syntax: gnu
      flags:
        [--guess, --discard-changes, -q --quiet, --progress, -m --merge, -d --detach, -f --force, --overwrite-ignore,
         --ignore-other-worktrees, --no-track]
      options:
        {-c --create: set:git.branch, -C --force-create: set:git.branch, --orphan: set:git.branch,
         --recurse-submodules: text?, --conflict: text, -t --track: text?}
      operands: [set:git.branch?]
      cases:
        - {with: [-c -C --orphan --detach], operands: [text...]}
    restore:
      syntax: gnu
      flags:
        [-S --staged, -W --worktree, --ignore-unmerged, --overlay, -q --quiet, --progress, -m --merge, -2 --ours,
         -3 --theirs, -p --patch, --ignore-skip-worktree-bits, --pathspec-file-nul]
      options: {-s --source: text, --recurse-submodules: text?, --conflict: text, --pathspec-from-file: text}
      operands: [write...]
      reach: tree
      cases:
        - {with: [-S], operands: [text...]}
        - {with: [-W], operands: [write...]}
    # It removes only untracked files, so not the whole tree.
    clean:
      syntax: gnu
      flags: [-q --quiet, -n --dry-run, -f --force, -i --interactive, -d, -x, -X]
      options: {-e --exclude: text}
      operands: [delete...]
      defaultOperand: .
      cases:
        - {with: [-n], operands: [text...]}
    clone:
      syntax: gnu
      flags:
        [-v --verbose, -q --quiet, --progress, --reject-shallow, -n --no-checkout, --checkout, --bare, --mirror,
         -l --local, --no-hardlinks, --hardlinks, -s --shared, --dissociate, --single-branch, --no-tags, --tags,
         --shallow-submodules, -4 --ipv4, -6 --ipv6, --also-filter-submodules, --remote-submodules, --sparse]
      options:
        {--separate-git-dir: write, --recurse-submodules: text?, --recursive: text?, -j --jobs: text, --template: text,
         --reference: text, --reference-if-able: text, -o --origin: text, -b --branch: text, -u --upload-pack: text,
         --depth: text, --shallow-since: text, --shallow-exclude: text, --ref-format: text, -c --config: text,
         --server-option: text, --filter: text, --bundle-uri: text}
      operands: [git-remote, write...]
      defaultOperand: .
    init:
      syntax: gnu
      flags: [--bare, -q --quiet]
      options:
        {--template: text, --shared: text?, --separate-git-dir: text, -b --initial-branch: text, --object-format: text,
         --ref-format: text}
      operands: [create...]
      defaultOperand: .
    commit:
      syntax: gnu
      flags:
        [-q --quiet, -v --verbose, --reset-author, -s --signoff, -e --edit, --status, -a --all, -i --include,
         --interactive, -p --patch, -o --only, --dry-run, --short, --branch, --ahead-behind, --porcelain, --long,
         -z --null, --amend, --no-post-rewrite, --pathspec-file-nul, -n --no-verify, --verify, --no-edit, --no-gpg-sign,
         --allow-empty, --allow-empty-message, --no-signoff]
      options:
        {-F --file: read, -t --template: read, --author: text, --date: text, -m --message: text,
         -c --reedit-message: text, -C --reuse-message: text, --fixup: text, --squash: text, --trailer: text,
         --cleanup: text, -S --gpg-sign: text?, -u --untracked-files: text?, --pathspec-from-file: text}
    config:
      syntax: gnu
      flags:
        [--global, --system, --local, --worktree, --get, --get-all, --get-regexp, --replace-all, --add, --unset,
         --unset-all, --rename-section, --remove-section, -l --list, -e --edit, --bool, --int, --path, -z --null,
         --name-only, --show-origin, --show-scope]
      options: {-f --file: text, --blob: text, -t --type: text, --default: text, --comment: text}
      cases:
        - {operandsAtLeast: 2, always: {.git/config: write}}
        - {with: [--global], operandsAtLeast: 2, always: {~/.gitconfig: write}}
        - {with: [--global, --unset --unset-all --remove-section -e], always: {~/.gitconfig: write}}
        - {with: [--system], operandsAtLeast: 2, always: {/etc/gitconfig: write}}
        - {with: [-f], operandsAtLeast: 2, always: {}, options: {-f: write}}
        - {with: [--get --get-all --get-regexp -l], always: {}, options: {-f: read}}
      subcommands:
        get: {also: [list]}
        set:
          also: [unset, remove-section, rename-section, edit]
          options: {-f --file: write}
          always: {.git/config: write}
          cases:
            - {with: [-f], always: {}}
            - {with: [--global], always: {~/.gitconfig: write}}
            - {with: [--system], always: {/etc/gitconfig: write}}
    diff:
      flags:
        [--cached --staged, --no-index, --merge-base, --quiet, --exit-code, -p -u --patch, -s --no-patch, --raw,
         --numstat, --shortstat, --name-only, --name-status, --summary, --check, -w --ignore-all-space,
         -b --ignore-space-change, -R, -a --text, -z, --no-color, --no-ext-diff, --binary]
      options:
        {--output: write, -S: text, -G: text, -O: text, -I --ignore-matching-lines: text, --diff-filter: text,
         --diff-algorithm: text, --src-prefix: text, --dst-prefix: text, -U --unified: text?, --stat: text?,
         --color: text?, --word-diff: text?, -M --find-renames: text?, -C --find-copies: text?, --relative: text?}
      operands: [git-object...]
      cases:
        - {with: [--stat --numstat --shortstat --name-only --name-status --quiet -s], operands: [text...]}
        - {with: [-p], operands: [git-object...]}
        - {with: [--no-index], operands: [read...], reach: tree}
    log:
      aliases: [whatchanged]
      flags:
        [-p -u --patch, -s --no-patch, --raw, --numstat, --shortstat, --name-only, --name-status, --summary, --check,
         -w --ignore-all-space, -b --ignore-space-change, -R, -a --text, -z, --no-color, --no-ext-diff, --binary,
         --oneline, --graph, --all, --follow, --reverse, --merges, --no-merges, --first-parent, --abbrev-commit,
         -i --regexp-ignore-case, -g --walk-reflogs]
      options:
        {--output: write, -L: git-object, -S: text, -G: text, -O: text, -I --ignore-matching-lines: text,
         --diff-filter: text, --diff-algorithm: text, --src-prefix: text, --dst-prefix: text, -U --unified: text?,
         --stat: text?, --color: text?, --word-diff: text?, -M --find-renames: text?, -C --find-copies: text?,
         --relative: text?, -n --max-count: text, --skip: text, --since --after: text, --until --before: text,
         --author: text, --committer: text, --grep: text, --date: text, --pretty: text?, --format: text?,
         --decorate: text?, --branches: text?, --tags: text?, --remotes: text?}
      cases:
        - {with: [-p], operands: [git-object...]}
    show:
      flags:
        [--oneline, --abbrev-commit, -p -u --patch, -s --no-patch, --raw, --numstat, --shortstat, --name-only,
         --name-status, --summary, --check, -w --ignore-all-space, -b --ignore-space-change, -R, -a --text, -z,
         --no-color, --no-ext-diff, --binary]
      options:
        {--output: write, --pretty: text?, --format: text?, --date: text, -S: text, -G: text, -O: text,
         -I --ignore-matching-lines: text, --diff-filter: text, --diff-algorithm: text, --src-prefix: text,
         --dst-prefix: text, -U --unified: text?, --stat: text?, --color: text?, --word-diff: text?,
         -M --find-renames: text?, -C --find-copies: text?, --relative: text?}
      operands: [git-object...]
      cases:
        - {with: [--stat --numstat --shortstat --name-only --name-status -s], operands: [text...]}
        - {with: [-p], operands: [git-object...]}
    rev-list:
      flags:
        [--count, --left-right, --objects, --oneline, --graph, --all, --follow, --reverse, --merges, --no-merges,
         --first-parent, --abbrev-commit, -i --regexp-ignore-case, -g --walk-reflogs]
      options:
        {-n --max-count: text, --skip: text, --since --after: text, --until --before: text, --author: text,
         --committer: text, --grep: text, --date: text, -L: text, --pretty: text?, --format: text?, --decorate: text?,
         --branches: text?, --tags: text?, --remotes: text?}
      cases:
        - {with: [--count], prints: number}
    shortlog:
      flags: [-n --numbered, -s --summary, -e --email, --all, --no-merges]
      options: {--since --after: text, --until --before: text, --author: text, --group: text}
    fetch:
      syntax: gnu
      flags:
        [-v --verbose, -q --quiet, --all, --set-upstream, -a --append, --atomic, -f --force, -m --multiple, -t --tags,
         -n, --prefetch, -p --prune, -P --prune-tags, --dry-run, --porcelain, --write-fetch-head, -k --keep,
         -u --update-head-ok, --progress, --unshallow, --refetch, --update-shallow, -4 --ipv4, -6 --ipv6,
         --negotiate-only, --auto-maintenance, --auto-gc, --show-forced-updates, --write-commit-graph, --stdin,
         --no-tags]
      options:
        {--upload-pack: text, -j --jobs: text, --recurse-submodules: text?, --depth: text, --shallow-since: text,
         --shallow-exclude: text, --deepen: text, --refmap: text, -o --server-option: text, --negotiation-tip: text,
         --filter: text}
      operands: [git-remote?, text...]
      cases:
        - {with: [--multiple], operands: [git-remote...]}
    pull:
      syntax: gnu
      flags:
        [-v --verbose, -q --quiet, --progress, -n, --stat, --squash, --commit, --edit, --ff, --ff-only,
         --verify-signatures, --autostash, --allow-unrelated-histories, --all, -a --append, -f --force, -t --tags,
         -p --prune, --dry-run, -k --keep, --unshallow, --update-shallow, -4 --ipv4, -6 --ipv6, --show-forced-updates,
         --set-upstream, --no-verify, --verify, --no-rebase, --no-ff, --no-edit, --no-commit]
      options:
        {--recurse-submodules: text?, -r --rebase: text?, --log: text?, --signoff: text?, --cleanup: text,
         -s --strategy: text, -X --strategy-option: text, -S --gpg-sign: text?, --upload-pack: text, -j --jobs: text?,
         --depth: text, --shallow-since: text, --shallow-exclude: text, --deepen: text, --refmap: text,
         -o --server-option: text, --negotiation-tip: text}
      operands: [git-remote?, text...]
    push:
      syntax: gnu
      flags:
        [-v --verbose, -q --quiet, --all --branches, --mirror, -d --delete, --tags, -n --dry-run, --porcelain,
         -f --force, --force-if-includes, --thin, -u --set-upstream, --progress, --prune, --follow-tags, --atomic,
         -4 --ipv4, -6 --ipv6, --no-verify, --verify, --no-force, --no-force-with-lease, --no-tags, --no-thin]
      options:
        {--repo: git-remote, --force-with-lease: text?, --recurse-submodules: text, --receive-pack: text, --exec: text,
         --signed: text?, -o --push-option: text}
      operands: [git-remote?, text...]
    ls-remote:
      syntax: gnu
      flags: [-q --quiet, -t --tags, -b --branches, --refs, --get-url, --exit-code, --symref]
      options: {--upload-pack: text, --sort: text, -o --server-option: text}
      operands: [git-remote?, text...]
    remote:
      optionsBeforeSubcommand: true
      flags: [-v --verbose]
      subcommands:
        add:
          flags: [-f --fetch, --tags, --no-tags]
          options: {-t --track: text, -m --master: text, --mirror: text?}
          operands: [text, git-remote]
        set-url:
          flags: [--push, --add, --delete]
          operands: [text, git-remote, text?]
          cases:
            - {with: [--delete], operands: [text...]}
        remove: {aliases: [rm]}
        update: {flags: [-p --prune, -n --dry-run], operands: [git-remote...]}
        prune: {flags: [-p --prune, -n --dry-run], operands: [git-remote...]}
    format-patch:
      syntax: gnu
      flags:
        [-n --numbered, -N --no-numbered, -s --signoff, --stdout, --cover-letter, --numbered-files, -k --keep-subject,
         --no-binary, --binary, --zero-commit, --ignore-if-in-upstream, -p --no-stat, -q --quiet, --progress,
         --force-in-body-from]
      options:
        {-o --output-directory: write, --suffix: text, --start-number: text, -v --reroll-count: text,
         --filename-max-length: text, --rfc: text?, --cover-from-description: text, --description-file: text,
         --subject-prefix: text, --add-header: text, --to: text, --cc: text, --from: text?, --in-reply-to: text,
         --attach: text?, --inline: text?, --thread: text?, --signature: text, --base: text, --signature-file: text,
         --interdiff: text, --range-diff: text, --creation-factor: text}
    # It searches tracked files, so only those that it is given by name count.
    grep:
      syntax: gnu
      flags:
        [--cached, --no-index, --index, --untracked, --exclude-standard, --recurse-submodules, -v --invert-match,
         -i --ignore-case, -w --word-regexp, -a --text, -I, --textconv, -r --recursive, -E --extended-regexp,
         -G --basic-regexp, -F --fixed-strings, -P --perl-regexp, -n --line-number, --column, -h, -H, --full-name,
         -l --files-with-matches, --name-only, -L --files-without-match, -z --null, -o --only-matching, -c --count,
         --break, --heading, -p --show-function, -W --function-context, --and, --or, --not, -q --quiet, --all-match,
         --ext-grep]
      options:
        {-f: read, --max-depth: text, --color: text?, -C --context: text, -B --before-context: text,
         -A --after-context: text, --threads: text, -e: unprinted, -O --open-files-in-pager: text?,
         -m --max-count: text}
      operands: [unprinted, read...]
      cases:
        - {with: [-e -f], operands: [read...]}
        - {with: [--untracked], reach: unignored, defaultOperand: .}
        - {with: [--no-index], reach: tree, defaultOperand: .}
    hash-object:
      syntax: gnu
      flags: [-w, --stdin, --stdin-paths, --no-filters, --filters, --literally]
      options: {-t: text, --path: text}
      operands: [read...]
      prints: token
    merge:
      syntax: gnu
      flags:
        [-n, --stat, --summary, --squash, --commit, -e --edit, --ff, --ff-only, --rerere-autoupdate,
         --verify-signatures, -v --verbose, -q --quiet, --abort, --quit, --continue, --allow-unrelated-histories,
         --progress, --autostash, --overwrite-ignore, --signoff, --no-verify, --verify, --no-ff, --no-edit, --no-commit]
      options:
        {-F --file: read, --log: text?, --cleanup: text, -s --strategy: text, -X --strategy-option: text,
         -m --message: text, --into-name: text, -S --gpg-sign: text?}
    merge-base: {syntax: gnu, flags: [-a --all, --octopus, --independent, --is-ancestor, --fork-point], prints: token}
    merge-file:
      flags: [-p --stdout, -q --quiet, --ours, --theirs, --union]
      options: {-L: text}
      operands: [edit, read, read]
      cases:
        - {with: [-p], operands: [read...]}
    mv:
      syntax: gnu
      flags: [-v --verbose, -n --dry-run, -f --force, -k, --sparse]
      operands: [move..., destination]
      cases:
        - {with: [-n], operands: [text...]}
    rm:
      syntax: gnu
      flags: [-n --dry-run, -q --quiet, --cached, -f --force, -r, --ignore-unmatch, --sparse, --pathspec-file-nul]
      options: {--pathspec-from-file: text}
      operands: [delete...]
      cases:
        - {with: [-r], reach: tree}
        - {with: [--cached -n], operands: [text...]}
    rebase:
      syntax: gnu
      flags:
        [--keep-base, -q --quiet, -v --verbose, -n --no-stat, --stat, --signoff, --committer-date-is-author-date,
         --reset-author-date, --ignore-whitespace, -f --force-rebase, --no-ff, --ff, --continue, --skip, --abort,
         --quit, --edit-todo, --show-current-patch, --apply, -m --merge, -i --interactive, --rerere-autoupdate,
         --autosquash, --update-refs, --autostash, --fork-point, --root, --reschedule-failed-exec,
         --reapply-cherry-picks, --no-verify, --verify, --no-autosquash]
      options:
        {-x --exec: shell, --onto: text, -C: text, --whitespace: text, --empty: text, -S --gpg-sign: text?,
         -r --rebase-merges: text?, -s --strategy: text, -X --strategy-option: text}
    reset:
      syntax: gnu
      flags:
        [-q --quiet, --no-refresh, --refresh, --mixed, --soft, --hard, --merge, --keep, -p --patch, -N --intent-to-add,
         --pathspec-file-nul]
      options: {--recurse-submodules: text?, --pathspec-from-file: text}
    revert:
      syntax: gnu
      flags:
        [--quit, --continue, --abort, --skip, -n --no-commit, --commit, -e --edit, -s --signoff, --rerere-autoupdate,
         --reference]
      options:
        {--cleanup: text, -m --mainline: text, --strategy: text, -X --strategy-option: text, -S --gpg-sign: text?}
    cherry-pick:
      syntax: gnu
      flags:
        [--quit, --continue, --abort, --skip, -n --no-commit, --commit, -e --edit, -s --signoff, --rerere-autoupdate,
         -x, --ff, --allow-empty, --allow-empty-message, --keep-redundant-commits]
      options:
        {--cleanup: text, -m --mainline: text, --strategy: text, -X --strategy-option: text, -S --gpg-sign: text?,
         --empty: text}
    status:
      syntax: gnu
      flags:
        [-v --verbose, -s --short, -b --branch, --show-stash, --ahead-behind, --long, -z --null, --no-renames,
         --renames]
      options:
        {--porcelain: text?, -u --untracked-files: text?, --ignored: text?, --ignore-submodules: text?, --column: text?,
         -M --find-renames: text?}
    ls-files:
      syntax: gnu
      flags:
        [-z, -t, -v, -f, -c --cached, -d --deleted, -m --modified, -o --others, -i --ignored, -s --stage, -k --killed,
         --directory, --eol, --empty-directory, -u --unmerged, --resolve-undo, --exclude-standard, --full-name,
         --recurse-submodules, --error-unmatch, --debug, --deduplicate, --sparse]
      options:
        {-x --exclude: text, -X --exclude-from: text, --exclude-per-directory: text, --with-tree: text, --abbrev: text?,
         --format: text}
    ls-tree:
      syntax: gnu
      flags: [-d, -r, -t, -z, -l --long, --name-only, --name-status, --object-only, --full-name, --full-tree]
      options: {--format: text, --abbrev: text?}
    check-ignore: {syntax: gnu, flags: [-q --quiet, -v --verbose, --stdin, -z, -n --non-matching, --no-index, --index]}
    check-attr: {syntax: gnu, flags: [-a --all, --cached, --stdin, -z], options: {--source: text}}
    describe:
      syntax: gnu
      flags: [--contains, --debug, --all, --tags, --long, --first-parent, --exact-match, --always]
      options: {--abbrev: text?, --candidates: text, --match: text, --exclude: text, --dirty: text?, --broken: text?}
    for-each-ref:
      syntax: gnu
      flags: [-s --shell, -p --perl, --python, --tcl, --omit-empty, --ignore-case, --stdin, --include-root-refs]
      options:
        {--count: text, --format: text, --color: text?, --exclude: text, --sort: text, --points-at: text,
         --merged: text, --no-merged: text, --contains: text, --no-contains: text}
    show-ref:
      syntax: gnu
      flags: [--tags, --branches, --exists, --verify, --head, -d --dereference, -q --quiet]
      options: {-s --hash: text?, --abbrev: text?, --exclude-existing: text?}
    symbolic-ref: {syntax: gnu, flags: [-q --quiet, -d --delete, --short, --recurse], options: {-m: text}}
    update-ref: {syntax: gnu, flags: [-d, --no-deref, --deref, -z, --stdin, --create-reflog], options: {-m: text}}
    update-index:
      syntax: gnu
      flags:
        [-q, --ignore-submodules, --add, --replace, --remove, --unmerged, --refresh, --really-refresh,
         --assume-unchanged, --no-assume-unchanged, --skip-worktree, --no-skip-worktree, --ignore-skip-worktree-entries,
         --info-only, --force-remove, -z, --stdin, --index-info, --unresolve, -g --again, --ignore-missing, --verbose,
         --clear-resolve-undo, --show-index-version, --split-index, --untracked-cache, --test-untracked-cache,
         --force-untracked-cache, --force-write-index, --fsmonitor, --fsmonitor-valid, --no-fsmonitor-valid]
      options: {--cacheinfo: text, --chmod: text, --index-version: text}
    gc:
      syntax: gnu
      flags: [-q --quiet, --cruft, --aggressive, --auto, --detach, --force, --keep-largest-pack]
      options: {--prune: text?, --max-cruft-size: text}
    prune:
      syntax: gnu
      flags: [-n --dry-run, -v --verbose, --progress, --exclude-promisor-objects]
      options: {--expire: text}
    fsck:
      syntax: gnu
      flags:
        [-v --verbose, --unreachable, --dangling, --tags, --root, --cache, --reflogs, --full, --connectivity-only,
         --strict, --lost-found, --progress, --name-objects]
    repack:
      syntax: gnu
      flags:
        [-a, -A, --cruft, -d, -f, -F, -n, -q --quiet, -l --local, -b --write-bitmap-index, -i --delta-islands,
         -k --keep-unreachable, --pack-kept-objects, -m --write-midx]
      options:
        {--cruft-expiration: text, --max-cruft-size: text, --unpack-unreachable: text, --window: text,
         --window-memory: text, --depth: text, --threads: text, --max-pack-size: text, --filter: text,
         --keep-pack: text, -g --geometric: text, --expire-to: text, --filter-to: text}
    read-tree:
      syntax: gnu
      flags:
        [--empty, -v --verbose, -m, --trivial, --aggressive, --reset, -u, -i, -n --dry-run, --no-sparse-checkout,
         --sparse-checkout, --debug-unpack, -q --quiet]
      options: {--index-output: text, --prefix: text, --exclude-per-directory: text, --recurse-submodules: text?}
    tag:
      syntax: gnu
      flags:
        [-l --list, -d --delete, -v --verify, -a --annotate, -e --edit, -s --sign, -f --force, --create-reflog,
         --omit-empty, -i --ignore-case]
      options:
        {-F --file: read, -n: text?, -m --message: text, --trailer: text, --cleanup: text, -u --local-user: text,
         --column: text?, --contains: text, --no-contains: text, --merged: text, --no-merged: text, --sort: text,
         --points-at: text, --format: text, --color: text?}
    rev-parse:
      flags: [--show-toplevel, --git-dir, --verify, -q --quiet, --is-inside-work-tree, --show-prefix]
      options: {--short: text?, --abbrev-ref: text?}
    write-tree: {prints: token}
    stash:
      flags: [-u --include-untracked, -a --all, -k --keep-index, -p --patch, -q --quiet, -S --staged, --index]
      options: {-m --message: text}
      operands: [write...]
      subcommands:
        push: {operands: [write...]}
        branch: {operands: [set:git.branch, text?]}
        list: {}
        show: {}
        pop: {}
        apply: {}
        drop: {}
        clear: {}
        save: {}
        create: {}
        store: {}
    reflog:
      subcommands:
        expire:
          flags: [--all, -n --dry-run, --rewrite, --updateref]
          options: {--expire: text, --expire-unreachable: text}
        delete:
          flags: [--all, -n --dry-run, --rewrite, --updateref]
          options: {--expire: text, --expire-unreachable: text}
    notes: {flags: [-f --force], options: {-F --file: read, --ref: text, -m --message: text}}
    submodule:
      flags: [-q --quiet]
      subcommands:
        add:
          flags: [-f --force]
          options: {-b --branch: text, --name: text, --depth: text, --reference: text}
          operands: [git-remote, write?]
        update:
          flags: [--init, --recursive, --remote, -f --force, --merge, --rebase]
          options: {--depth: text, -j --jobs: text}
        deinit: {flags: [-f --force, --all], operands: [write...], reach: tree}
        foreach: {flags: [--recursive], operands: [shell-words]}
    subtree:
      flags: [--squash]
      options: {-P --prefix: text, -m --message: text, -b --branch: text}
      subcommands:
        push: {operands: [git-remote, text]}
        pull: {operands: [git-remote, text]}
    worktree:
      subcommands:
        add:
          syntax: gnu
          flags: [-f --force, --orphan, -d --detach, --checkout, --lock, -q --quiet, --track, --guess-remote]
          options: {-b: text, -B: text, --reason: text}
          operands: [write, text?]
        remove: {flags: [-f --force], operands: [delete], reach: tree}
        move: {flags: [-f --force], operands: [move, destination]}
    filter-branch:
      flags: [-f --force, --prune-empty]
      options:
        {--tree-filter: shell, --index-filter: shell, --env-filter: shell, --msg-filter: shell, --commit-filter: shell,
         --parent-filter: shell, --tag-name-filter: shell, --setup: shell, --subdirectory-filter: text,
         --original: text, -d: text}
    filter-repo:
      flags: [-f --force, --invert-paths, --dry-run, --analyze]
      options:
        {--replace-text: read, --paths-from-file: read, --mailmap: read, --path: text, --path-glob: text,
         --path-regex: text, --path-rename: text, --refs: text}
