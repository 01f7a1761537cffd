# Cloud command lines. Their services are too many to list: what matters is the global options, and what touches files.

aws:
  environment: {AWS_ENDPOINT_URL: host, AWS_ENDPOINT_URL_S3: host}
  syntax: gnu
  flags:
    [--debug, --no-verify-ssl, --no-paginate, --no-sign-request, --no-cli-pager, --cli-auto-prompt,
     --no-cli-auto-prompt, --dry-run, --force]
  options:
    {--profile: fact:env.AWS_PROFILE, --region: fact:env.AWS_REGION, --endpoint-url: host, --output: text,
     --query: text, --color: text, --ca-bundle: text, --cli-read-timeout: text, --cli-connect-timeout: text,
     --cli-binary-format: text}
  operands: [text...]
  prefixes: {file://: read, fileb://: read}
  subcommands:
    s3:
      flags:
        [--recursive, --dryrun, --quiet, --delete, --only-show-errors, --no-progress, --follow-symlinks,
         --no-follow-symlinks, --exact-timestamps, --size-only, --human-readable, --summarize]
      options:
        {--exclude: text, --include: text, --acl: text, --sse-kms-key-id: text, --storage-class: text,
         --content-type: text, --content-encoding: text, --cache-control: text, --metadata: text,
         --metadata-directive: text, --expires: text, --expires-in: text, --source-region: text, --page-size: text,
         --grants: text, --sse: text?, --checksum-algorithm: text, --expected-size: text, --content-disposition: text,
         --content-language: text, --copy-props: text, --request-payer: text?}
      subcommands:
        cp:
          operands: [remote-read, remote-destination]
          cases:
            - {with: [--recursive], reach: tree}
            - {with: [--dryrun], operands: [text...]}
        mv:
          operands: [remote-move, remote-destination]
          cases:
            - {with: [--dryrun], operands: [text...]}
        sync:
          operands: [remote-read, remote-write]
          reach: tree
          cases:
            - {with: [--dryrun], operands: [text...]}
        ls: {}
        rm: {}
        mb: {}
        rb: {}
        presign: {}
    s3api:
      options: {--bucket: text, --key: text}
      subcommands:
        put-object: {options: {--body: read}}
        get-object: {options: {--range: text, --version-id: text}, operands: [write]}
    cloudformation:
      subcommands:
        deploy: {options: {--template-file: read, --output-template-file: write, --stack-name: text, --s3-bucket: text}}
        package:
          options: {--template-file: read, --output-template-file: write, --stack-name: text, --s3-bucket: text}
    lambda:
      subcommands:
        invoke:
          options: {--function-name: text, --invocation-type: text, --log-type: text, --qualifier: text}
          operands: [write]
    ecs:
      subcommands:
        execute-command:
          remote: true
          flags: [--interactive]
          options: {--command: shell, --cluster: text, --task: text, --container: text}
    eks:
      subcommands:
        update-kubeconfig:
          options: {--alias: set:kube.context, --kubeconfig: write, --name: text, --role-arn: text}
          always: {'*': set:kube.context}
          cases:
            - {with: [--alias --dry-run], always: {}}
    rds-data:
      subcommands:
        execute-statement: {options: {--sql: input}}
    redshift-data:
      subcommands:
        execute-statement: {options: {--sql: input}}
    athena:
      subcommands:
        start-query-execution: {options: {--query-string: input}}

gcloud:
  flags: [-q --quiet, --log-http, --user-output-enabled, --no-user-output-enabled, --async]
  options:
    {--project: fact:env.CLOUDSDK_CORE_PROJECT, --configuration: fact:env.CLOUDSDK_ACTIVE_CONFIG_NAME,
     --account: fact:env.CLOUDSDK_CORE_ACCOUNT, --flags-file: read, --data-file: read, --env-vars-file: read,
     --out-file: write, --billing-project: text, --format: text, --flatten: text, --verbosity: text,
     --impersonate-service-account: text, --access-token-file: text, --trace-token: text, --filter: text, --limit: text,
     --sort-by: text, --region: text, --zone: text, --location: text, --key-file: text}
  subcommands:
    config:
      subcommands:
        set:
          subcommands:
            project: {aliases: [core/project], operands: [set:env.CLOUDSDK_CORE_PROJECT]}
            account: {aliases: [core/account], operands: [set:env.CLOUDSDK_CORE_ACCOUNT]}
        configurations:
          subcommands:
            activate: {operands: [set:env.CLOUDSDK_ACTIVE_CONFIG_NAME]}
    container: &gcloud-container
      subcommands:
        clusters: &gcloud-clusters
          subcommands:
            get-credentials: {also: [create, create-auto], always: {'*': set:kube.context}}
        fleet: {also: [hub], subcommands: {memberships: *gcloud-clusters}}
    beta: {also: [alpha], subcommands: {container: *gcloud-container}}
    compute:
      subcommands:
        ssh:
          remote: true
          flags: [--tunnel-through-iap, --internal-ip]
          options: {--command: shell, --ssh-key-file: text, --ssh-flag: text, --container: text}
          operands: [text, shell-words]
        scp:
          flags: [--recurse, --compress, --tunnel-through-iap, --internal-ip]
          options: {--port: text, --ssh-key-file: text, --scp-flag: text}
          operands: [remote-read..., remote-destination]
          cases:
            - {with: [--recurse], reach: tree}
    iam:
      subcommands:
        service-accounts:
          subcommands:
            keys:
              subcommands:
                create: {options: {--iam-account: text, --key-file-type: text}, operands: [write]}
    storage:
      flags: [-r -R --recursive]
      subcommands:
        cp:
          flags: [-n --no-clobber]
          options: {--content-type: text, --cache-control: text, -s --storage-class: text, -z --gzip-local: text}
          operands: [remote-read..., remote-destination]
          cases:
            - {with: [-r], reach: tree}
        mv: {operands: [remote-move..., remote-destination]}
        rm: {flags: [-a --all-versions, -c --continue-on-error, -I --read-paths-from-stdin]}
        rsync:
          flags: [--delete-unmatched-destination-objects, --dry-run]
          options: {-x --exclude: text}
          operands: [remote-read, remote-write]
          cases:
            - {with: [-r], reach: tree}
            - {with: [--dry-run], operands: [text...]}

gsutil:
  optionsBeforeSubcommand: true
  flags: [-m, -q, -D]
  options: {-h: text, -o: text, -i: text, -u: text}
  subcommands:
    cp:
      flags: [-r -R, -n, -c, -e, -p, -P, -v, -Z, -I]
      options: {-L: write, -a: text, -s: text, -z: text, -j: text}
      operands: [remote-read..., remote-destination]
      cases:
        - {with: [-r], reach: tree}
    mv: {flags: [-n, -p], operands: [remote-move..., remote-destination]}
    rsync:
      flags: [-r -R, -d, -n, -c, -e, -p]
      options: {-a: text, -x: text, -y: text, -j: text}
      operands: [remote-read, remote-write]
      cases:
        - {with: [-r], reach: tree}
        - {with: [-n], operands: [text...]}
    rm: {flags: [-r -R, -f, -a, -I]}

bq:
  syntax: go
  flags: [-f -force, -r -recursive, -q -quiet, -headless]
  options: {-project_id: fact:env.CLOUDSDK_CORE_PROJECT, -dataset_id: text, -location: text, -format: text}
  subcommands:
    query:
      flags: [-nouse_legacy_sql, -dry_run]
      options: {-use_legacy_sql: text?, -destination_table: text, -parameter: text, -n -max_rows: text}
      operands: [input...]
      stdin: input
    load:
      flags: [-autodetect, -replace]
      options: {-source_format: text, -skip_leading_rows: text, -schema: text}
      operands: [text, remote-read, text?]

az:
  syntax: gnu
  flags: [--debug, --verbose, --only-show-errors, -y --yes, --no-wait]
  options:
    {--subscription: fact:env.AZURE_SUBSCRIPTION_ID, --template-file: read, --parameters: data, --body: data,
     --scripts: data, -o --output: text, --query: text, -g --resource-group: text, -n --name: text, -l --location: text,
     --ids: text}
  subcommands:
    account:
      subcommands:
        set: {options: {-s -n --subscription --name: set:env.AZURE_SUBSCRIPTION_ID}}
    aks:
      subcommands:
        get-credentials:
          flags: [-a --admin, --overwrite-existing]
          options: {-n --name: set:kube.context, --context: set:kube.context, -f --file: write}
          cases:
            - {with: [--context], options: {-n: text}}
            - {with: [-a], always: {'*': set:kube.context}}
        command:
          subcommands:
            invoke: {remote: true, options: {-c --command: shell, -f --file: read}}
    rest: {options: {-u --url --uri: url, -b --body: data, --output-file: write, -m --method: text, --headers: text}}
    keyvault:
      subcommands:
        secret:
          subcommands:
            set: {options: {-f --file: read}}
            download: {options: {-f --file: write}}
    storage:
      subcommands:
        blob:
          subcommands:
            upload: {options: {-f --file: read}}
            download: {options: {-f --file: write}}
            upload-batch: {options: {-s --source: read, -d --destination: text}}
            download-batch: {options: {-d --destination: write, -s --source: text}}

azcopy:
  subcommands:
    copy:
      aliases: [cp]
      options: {--recursive: text?, --overwrite: text?, --delete-destination: text?}
      operands: [remote-read, remote-write]
      reach: tree
    sync:
      options: {--recursive: text?, --overwrite: text?, --delete-destination: text?}
      operands: [remote-read, remote-write]
      reach: tree

doctl:
  subcommands:
    kubernetes:
      aliases: [k8s, kube, k]
      subcommands:
        cluster:
          aliases: [clusters, c]
          subcommands:
            create: {always: {'*': set:kube.context}}
            kubeconfig: {subcommands: {save: {always: {'*': set:kube.context}}}}

flyctl:
  aliases: [fly]
  flags: [-y --yes]
  options: {-c --config: read, -a --app: text, -r --region: text, -o --org: text, -t --access-token: text}

heroku:
  options: {-a --app: text, -r --remote: text, -c --confirm: text}
  subcommands:
    run: {remote: true, operands: [shell-words]}
    pg:psql: {aliases: [psql], options: {-c --command: input, -f --file: input-file}, stdin: input}

vercel:
  aliases: [vc]
  flags: [--prod, -y --yes]
  options: {--cwd: directory, -t --token: text, -S --scope: text, --target: text, -e --env: text}

wrangler:
  flags: [--remote, --local]
  options: {-c --config: read, -e --env: text}
  subcommands:
    d1:
      subcommands:
        execute: {options: {--command: input, --file: input-file}}
