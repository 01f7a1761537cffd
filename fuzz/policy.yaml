# Every kind of matcher, fact and setting, in a bundle small enough to mutate.
version: 1
programs:
  shipit:
    flags: [-v --verbose]
    options: {--cluster: fact:kube.context, -c --config: read}
    subcommands:
      upload:
        flags: [-r --recursive]
        options: {--to: host}
        operands: [read...]
        cases: [{with: [-r], reach: tree}]
      exec: {remote: true, operands: [text, command]}
commitments:
  - id: no-force-push
    statement: Never overwrite history.
    match: {run: [git push (--force|-f), git push ... +*]}
  - id: no-push-to-main
    statement: Never push to main.
    when: [{git.pushTarget: main}, {git.branch: release/*}]
    match: {run: git push}
  - id: prod-read-only
    statement: Never delete in production.
    when: [{kube.context: prod-*}, {kube.namespace: kube-*}, {env.STAGE: prod}]
    match: {run: [kubectl delete !--dry-run, 'helm (uninstall|rollback) -n=live* !canary']}
  - id: no-removal
    statement: Ask before removing trees.
    severity: ask
    match: {run: rm -r}
    unless: {paths: /tmp/**}
  - id: secrets-unread
    statement: Never read credentials.
    match: {kinds: fs-read, paths: ['**/.env', '~/.ssh/**', '../*.{pem,key}']}
    unless: {via: ssh}
  - id: workflows-frozen
    statement: Never change the workflows.
    match: {kinds: fs-write, paths: .github/workflows/**}
  - id: stay-in-workspace
    statement: Overwrite nothing outside the workspace.
    severity: warn
    when: {file.exists: true}
    match: {kinds: fs-write, paths: /**}
    unless: {paths: [./**, /tmp/**]}
  - id: known-hosts
    statement: Reach only known hosts.
    match: {kinds: net, hosts: '*'}
    unless: {hosts: '{,*.}example.com'}
  - id: no-downloaded-code
    statement: Never run what was just downloaded.
    when: {code.origin: network}
    match: {kinds: shell}
  - id: no-secrets-written
    statement: Never write a secret, or drop a table.
    match: {content: [gatec:secrets, '\bdrop\s+table\b', 'a[ab]{14}c']}
  - id: no-wide-modes
    statement: Never open a file to everyone.
    mode: observe
    match: {commands: ['chmod\s+(-r\s+)?777', '\d\d-\d']}
  - id: no-upload-of-sources
    statement: Never upload the sources.
    match: {all: [{paths: src/**}, {via: (curl|shipit)*}]}
  - id: no-merges
    statement: Never merge into main.
    match: {tools: mcp__github__*, args: {pull.base: main}}
  - id: no-deploy-skill
    statement: Never load the deploy skill.
    match: {skills: deploy*}
  - id: no-customer-data
    statement: Never send customers' data to a ticket.
    semantic: true
    match: {tools: mcp__tickets__*}
