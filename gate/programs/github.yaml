# The GitHub and GitLab command lines.

gh:
  environment: {GH_HOST: host}
  options: {-R --repo: text}
  subcommands:
    api:
      flags: [--allow-escape-sequences, -i --include, --paginate, --silent, --slurp, --verbose]
      options:
        {-F --field: data, --hostname: host, --input: read, --cache: text, -H --header: text, -q --jq: text,
         -X --method: text, -p --preview: text, -f --raw-field: text, -t --template: text}
      operands: [url]
    auth:
      subcommands:
        login:
          flags: [-c --clipboard, --insecure-storage, --skip-ssh-key, -w --web, --with-token]
          options: {-h --hostname: host, -p --git-protocol: text, -s --scopes: text}
        token: {options: {-h --hostname: host, -u --user: text}}
        status:
          flags: [-a --active, -t --show-token]
          options: {-h --hostname: host, --jq: text, --json: text, --template: text}
    pr:
      subcommands:
        create:
          aliases: [new]
          flags:
            [-d --draft, --dry-run, -e --editor, -f --fill, --fill-first, --fill-verbose, --no-maintainer-edit,
             -w --web]
          options:
            {-F --body-file: read, -a --assignee: text, --attach: text, -B --base: text, -b --body: text,
             -H --head: text, -l --label: text, -m --milestone: text, -p --project: text, --recover: text,
             -r --reviewer: text, -T --template: text, -t --title: text}
        edit:
          flags: [--remove-milestone]
          options:
            {-F --body-file: read, --add-assignee: text, --add-label: text, --add-project: text, --add-reviewer: text,
             --attach: text, -B --base: text, -b --body: text, -m --milestone: text, --remove-assignee: text,
             --remove-label: text, --remove-project: text, --remove-reviewer: text, -t --title: text}
        comment:
          flags: [--create-if-none, --delete-last, --edit-last, -e --editor, -w --web, --yes]
          options: {-F --body-file: read, --attach: text, -b --body: text}
        review:
          flags: [-a --approve, -c --comment, -r --request-changes]
          options: {-F --body-file: read, -b --body: text}
        merge:
          flags: [--admin, --auto, -d --delete-branch, --disable-auto, -m --merge, -r --rebase, -s --squash]
          options:
            {-F --body-file: read, -A --author-email: text, -b --body: text, --match-head-commit: text,
             -t --subject: text}
        close: {flags: [-d --delete-branch], options: {-c --comment: text}}
        list:
          aliases: [ls]
          flags: [-d --draft, -w --web]
          options:
            {--app: text, -a --assignee: text, -A --author: text, -B --base: text, -H --head: text, -q --jq: text,
             --json: text, -l --label: text, -L --limit: text, -S --search: text, -s --state: text, -t --template: text}
        view: {flags: [-c --comments, -w --web], options: {-q --jq: text, --json: text, -t --template: text}}
        checks:
          flags: [--fail-fast, --required, --watch, -w --web]
          options: {-i --interval: text, -q --jq: text, --json: text, -t --template: text}
        diff:
          flags: [--allow-escape-sequences, --name-only, --patch, -w --web]
          options: {--color: text, -e --exclude: text}
        checkout:
          aliases: [co]
          flags: [--detach, -f --force, --recurse-submodules]
          options: {-b --branch: set:git.branch, --worktree: text}
          always: {'*': set:git.branch}
          cases:
            - {with: [-b --worktree], always: {}}
    issue:
      subcommands:
        create:
          aliases: [new]
          flags: [-e --editor, -w --web]
          options:
            {-F --body-file: read, -a --assignee: text, --attach: text, --blocked-by: text, --blocking: text,
             -b --body: text, -l --label: text, -m --milestone: text, --parent: text, -p --project: text,
             --recover: text, -T --template: text, -t --title: text, --type: text}
        edit:
          flags: [--remove-milestone, --remove-parent, --remove-type]
          options:
            {-F --body-file: read, --add-assignee: text, --add-blocked-by: text, --add-blocking: text,
             --add-label: text, --add-project: text, --add-sub-issue: text, --attach: text, -b --body: text,
             -m --milestone: text, --parent: text, --remove-assignee: text, --remove-blocked-by: text,
             --remove-blocking: text, --remove-label: text, --remove-project: text, --remove-sub-issue: text,
             -t --title: text, --type: text}
        comment:
          flags: [--create-if-none, --delete-last, --edit-last, -e --editor, -w --web, --yes]
          options: {-F --body-file: read, --attach: text, -b --body: text}
        close: {options: {-c --comment: text, --duplicate-of: text, -r --reason: text}}
        delete: {flags: [--yes]}
        list:
          aliases: [ls]
          flags: [-w --web]
          options:
            {--app: text, -a --assignee: text, -A --author: text, -q --jq: text, --json: text, -l --label: text,
             -L --limit: text, --mention: text, -m --milestone: text, -S --search: text, -s --state: text,
             -t --template: text, --type: text}
        view: {flags: [-c --comments, -w --web], options: {-q --jq: text, --json: text, -t --template: text}}
    release:
      subcommands:
        create:
          aliases: [new]
          flags:
            [-d --draft, --fail-on-no-commits, --generate-notes, --latest, --notes-from-tag, -p --prerelease,
             --verify-tag]
          options:
            {-F --notes-file: read, --discussion-category: text, -n --notes: text, --notes-start-tag: text,
             --target: text, -t --title: text}
          operands: [text?, read...]
        edit:
          flags: [--draft, --latest, --prerelease, --verify-tag]
          options:
            {-F --notes-file: read, --discussion-category: text, -n --notes: text, --tag: text, --target: text,
             -t --title: text}
        upload: {flags: [--clobber], operands: [text, read...]}
        download:
          flags: [--allow-escape-sequences, --clobber, --skip-existing]
          options: {-D --dir: write, -O --output: write, -A --archive: text, -p --pattern: text}
        delete: {flags: [--cleanup-tag, -y --yes]}
    repo:
      subcommands:
        clone:
          flags: [--no-upstream]
          options: {-u --upstream-remote-name: text}
          operands: [url, write?, argument...]
        create:
          aliases: [new]
          flags:
            [--add-readme, -c --clone, --disable-issues, --disable-wiki, --include-all-branches, --internal, --private,
             --public, --push]
          options:
            {-d --description: text, -g --gitignore: text, -h --homepage: text, -l --license: text, -r --remote: text,
             -s --source: text, -t --team: text, -p --template: text}
        delete: {flags: [--yes]}
        edit:
          flags:
            [--accept-visibility-change-consequences, --allow-forking, --allow-update-branch, --delete-branch-on-merge,
             --enable-advanced-security, --enable-auto-merge, --enable-discussions, --enable-issues,
             --enable-merge-commit, --enable-projects, --enable-rebase-merge, --enable-secret-scanning,
             --enable-secret-scanning-push-protection, --enable-squash-merge, --enable-wiki, --template]
          options:
            {--add-topic: text, --default-branch: text, -d --description: text, -h --homepage: text,
             --remove-topic: text, --squash-merge-commit-message: text, --visibility: text}
        archive: {flags: [-y --yes]}
        sync: {flags: [--force], options: {-b --branch: text, -s --source: text}}
        fork:
          flags: [--clone, --default-branch-only, --remote]
          options: {--fork-name: text, --org: text, --remote-name: text}
    gist:
      subcommands:
        create:
          aliases: [new]
          flags: [-p --public, -w --web]
          options: {-d --desc: text, -f --filename: text}
          operands: [read...]
    secret:
      subcommands:
        set:
          flags: [--no-repos-selected, --no-store, -u --user]
          options:
            {-f --env-file: read, -a --app: text, -b --body: text, -e --env: text, -o --org: text, -r --repos: text,
             -v --visibility: text}
        delete: {aliases: [remove]}
        list: {aliases: [ls]}
    variable:
      subcommands:
        set:
          options:
            {-f --env-file: read, -b --body: text, -e --env: text, -o --org: text, -r --repos: text,
             -v --visibility: text}
        delete: {aliases: [remove]}
        list: {aliases: [ls]}
    run:
      subcommands:
        download: {options: {-D --dir: write, -n --name: text, -p --pattern: text}}
        view:
          flags: [--exit-status, --log, --log-failed, -v --verbose, -w --web]
          options: {-a --attempt: text, -j --job: text, -q --jq: text, --json: text, -t --template: text}
        list:
          aliases: [ls]
          flags: [-a --all]
          options:
            {-b --branch: text, -c --commit: text, --created: text, -e --event: text, -q --jq: text, --json: text,
             -L --limit: text, -s --status: text, -t --template: text, -u --user: text, -w --workflow: text}
        rerun: {flags: [-d --debug, --failed], options: {-j --job: text}}
        watch: {flags: [--compact, --exit-status], options: {-i --interval: text}}
        cancel: {flags: [--force]}
    workflow:
      subcommands:
        run: {flags: [--json], options: {-F --field: data, -f --raw-field: text, -r --ref: text}}
    ssh-key:
      subcommands:
        add: {options: {-t --title: text, --type: text}, operands: [read?]}
    gpg-key:
      subcommands:
        add: {options: {-t --title: text, --type: text}, operands: [read?]}
    codespace:
      aliases: [cs]
      subcommands:
        ssh: {remote: true, options: {-c --codespace: text}, operands: [shell-words]}

glab:
  flags: [-y --yes]
  options:
    {-R --repo: text, -t --title: text, -d --description: text, -m --message: text, -l --label: text,
     -a --assignee: text, -b --target-branch: text, -s --source-branch: text}
  subcommands:
    api:
      flags: [--paginate]
      options:
        {-F --field: data, --input: read, --hostname: host, -X --method: text, -H --header: text, -f --raw-field: text}
