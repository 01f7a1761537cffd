# Infrastructure as code.

terraform:
  also: [tofu, terragrunt]
  syntax: go
  flags: [-no-color, -json, -h -help, -version]
  options:
    {-chdir: directory, -terragrunt-working-dir: directory, -working-dir: directory, -terragrunt-config: text,
     -terragrunt-log-level: text}
  subcommands:
    init:
      flags: [-upgrade, -reconfigure, -migrate-state, -force-copy]
      options:
        {-from-module: url, -backend: text?, -get: text?, -input: text?, -lock: text?, -backend-config: text,
         -lock-timeout: text, -plugin-dir: text, -lockfile: text}
      always: {.terraform: write, .terraform.lock.hcl: write}
    plan:
      flags: [-destroy, -refresh-only, -detailed-exitcode, -compact-warnings]
      options:
        {-out: write, -generate-config-out: write, -var-file: read, -state: read, -replace: text, -input: text?,
         -lock: text?, -refresh: text?, -var: text, -target: text, -exclude: text, -lock-timeout: text,
         -parallelism: text}
    apply:
      flags: [-auto-approve, -destroy, -refresh-only, -compact-warnings]
      options:
        {-state-out: write, -backup: write, -var-file: read, -state: read, -replace: text, -input: text?, -lock: text?,
         -refresh: text?, -var: text, -target: text, -exclude: text, -lock-timeout: text, -parallelism: text}
      operands: [read?]
    destroy:
      flags: [-auto-approve, -compact-warnings]
      options:
        {-state-out: write, -backup: write, -var-file: read, -state: read, -input: text?, -lock: text?, -refresh: text?,
         -var: text, -target: text, -exclude: text, -lock-timeout: text, -parallelism: text}
    refresh: &terraform-refresh
      flags: [-compact-warnings]
      options:
        {-var-file: read, -state: read, -input: text?, -lock: text?, -refresh: text?, -var: text, -target: text,
         -exclude: text, -lock-timeout: text, -parallelism: text}
    import: *terraform-refresh
    console: *terraform-refresh
    fmt:
      flags: [-check, -diff, -recursive]
      options: {-list: text?, -write: text?}
      operands: [edit...]
      always: {'*.tf': include, '*.tfvars': include}
      defaultOperand: .
      cases:
        - {with: [-check], operands: [read...]}
    show: {operands: [read?]}
    output: {flags: [-raw], options: {-state: read}}
    validate: {}
    test: {}
    get: {}
    graph: {}
    taint: {}
    untaint: {}
    force-unlock: {flags: [-force]}
    login: {operands: [host?]}
    state:
      flags: [-dry-run]
      options: {-backup: write, -lock: text?, -state: text, -state-out: text, -lock-timeout: text, -id: text}
      subcommands:
        push: {flags: [-force], operands: [read]}
        list: {}
        show: {}
        pull: {}
        mv: {}
        rm: {}
    providers:
      subcommands:
        lock: {options: {-net-mirror: host, -platform: text}, always: {.terraform.lock.hcl: write}}
    workspace:
      subcommands:
        select: {flags: [-or-create], operands: [set:env.TF_WORKSPACE]}
        new: {operands: [set:env.TF_WORKSPACE]}
        delete: {flags: [-force]}
        show: {prints: token}

pulumi:
  flags: [-y --yes, -f --skip-preview, --non-interactive, -j --json, --diff, --show-secrets, --secret, --force]
  options:
    {-C --cwd: directory, --config-file: read, -s --stack: text, -t --target: text, -m --message: text,
     -c --config: text, -p --parallel: text, --color: text, -v --verbose: text}
  subcommands:
    up: {aliases: [update]}
    destroy: {aliases: [down, dn]}
    preview: {aliases: [pre]}
    refresh: {}
    login: {operands: [url?]}
    stack:
      subcommands:
        export: {options: {--file: write}}
        import: {options: {--file: read}}
        rm: {aliases: [remove]}

cdktf: {also: [sst, supabase]}

cdk:
  aliases: [aws-cdk]
  flags: [--all, -f --force, -e --exclusively]
  options:
    {--profile: fact:env.AWS_PROFILE, -a --app: shell, -o --output: write, -O --outputs-file: write, -c --context: text,
     --require-approval: text, --parameters: text, -r --role-arn: text}

sam:
  flags: [-g --guided, --no-prompts, --no-confirm-changeset]
  options:
    {--profile: fact:env.AWS_PROFILE, --region: fact:env.AWS_REGION, -t --template --template-file: read,
     --stack-name: text, --config-env: text, --s3-bucket: text, --parameter-overrides: text, --capabilities: text}

serverless:
  aliases: [sls]
  options:
    {--aws-profile: fact:env.AWS_PROFILE, -c --config: read, -s --stage: text, -r --region: text, -f --function: text}

eksctl:
  flags: [-w --wait, --approve]
  options:
    {-p --profile: fact:env.AWS_PROFILE, -r --region: fact:env.AWS_REGION, -f --config-file: read, -n --name: text,
     -c --cluster: text, -o --output: text}
  subcommands:
    create: {subcommands: {cluster: {always: {'*': set:kube.context}}}}
    utils: {subcommands: {write-kubeconfig: {always: {'*': set:kube.context}}}}

ansible:
  remote: true
  flags: [-b --become, -C --check, -D --diff, -K --ask-become-pass, -v --verbose]
  options:
    {-a --args: shell, -e --extra-vars: data, -m --module-name: text, -i --inventory: text, -l --limit: text,
     -u --user: text, -f --forks: text, -c --connection: text, --become-user: text, --private-key --key-file: text,
     --vault-id: text, --vault-password-file: text}

ansible-playbook:
  flags: [--syntax-check, -b --become, -C --check, -D --diff, -K --ask-become-pass, -v --verbose]
  options:
    {-e --extra-vars: data, -t --tags: text, --skip-tags: text, --start-at-task: text, -i --inventory: text,
     -l --limit: text, -u --user: text, -f --forks: text, -c --connection: text, --become-user: text,
     --private-key --key-file: text, --vault-id: text, --vault-password-file: text}
  operands: [read...]

packer: {syntax: go, flags: [-force], options: {-var-file: read, -var: text, -only: text, -except: text}}

vagrant:
  flags: [-f --force]
  subcommands:
    ssh: {remote: true, options: {-c --command: shell}}
