# kubectl, and the programs that choose its context or build its input.

kubectl:
  aliases: [kubecolor]
  also: [oc]
  flags: [--disable-compression, --insecure-skip-tls-verify, --match-server-version, --warnings-as-errors]
  options:
    {--context: fact:kube.context, --kubeconfig: fact:env.KUBECONFIG, -n --namespace: fact:kube.namespace,
     -s --server: host, --as: text, --as-group: text, --as-uid: text, --cache-dir: text, --certificate-authority: text,
     --client-certificate: text, --client-key: text, --cluster: text, --kuberc: text, --password: text, --profile: text,
     --request-timeout: text, --tls-server-name: text, --token: text, --user: text, --username: text, -v --v: text,
     --vmodule: text}
  subcommands:
    get:
      flags:
        [-A --all-namespaces, --ignore-not-found, --no-headers, --output-watch-events, -R --recursive, --server-print,
         --show-kind, --show-labels, -w --watch, --watch-only]
      options:
        {-f --filename: source, -k --kustomize: read, --chunk-size: text, --field-selector: text,
         -L --label-columns: text, -o --output: text, --raw: text, -l --selector: text, --sort-by: text,
         --subresource: text, --template: text}
    describe:
      flags: [-A --all-namespaces, -R --recursive, --show-events]
      options: {-f --filename: source, -k --kustomize: read, --chunk-size: text, -l --selector: text}
    wait:
      flags: [--all, -A --all-namespaces, --local, -R --recursive]
      options:
        {-f --filename: source, -k --kustomize: read, --field-selector: text, --for: text, -o --output: text,
         -l --selector: text, --template: text, --timeout: text}
    diff:
      flags: [--force-conflicts, --prune, -R --recursive, --server-side]
      options:
        {-f --filename: source, -k --kustomize: read, --concurrency: text, --field-manager: text,
         --prune-allowlist: text, -l --selector: text}
      cases:
        - {with: [-R], reach: tree}
    apply:
      flags:
        [--all, --force, --force-conflicts, --openapi-patch, --overwrite, --prune, -R --recursive, --server-side,
         --wait]
      options:
        {-f --filename: source, -k --kustomize: read, --cascade: text?, --dry-run: text?, --field-manager: text,
         --grace-period: text, -o --output: text, --prune-allowlist: text, -l --selector: text, --subresource: text,
         --template: text, --timeout: text, --validate: text?}
      cases:
        - {with: [-R], reach: tree}
    create:
      flags: [--edit, -R --recursive, --save-config, --windows-line-endings]
      options:
        {-f --filename: source, -k --kustomize: read, --dry-run: text?, --field-manager: text, -o --output: text,
         --raw: text, -l --selector: text, --template: text, --validate: text?}
      cases:
        - {with: [-R], reach: tree}
      subcommands:
        configmap: {aliases: [cm], options: {--from-file: source, --from-env-file: read, --from-literal: text}}
        secret:
          subcommands:
            generic: {options: {--from-file: source, --from-env-file: read, --from-literal: text, --type: text}}
            tls: {options: {--cert: read, --key: read}}
            docker-registry:
              options:
                {--from-file: source, --docker-server: text, --docker-username: text, --docker-password: text,
                 --docker-email: text}
        namespace: {aliases: [ns]}
        serviceaccount: {aliases: [sa]}
        service: {aliases: [svc]}
        deployment:
          aliases: [deploy]
          remote: true
          options: {--image: text, --replicas: text, --port: text, --from: text, --schedule: text, --restart: text}
          operands: [text, command]
        job:
          remote: true
          options: {--image: text, --replicas: text, --port: text, --from: text, --schedule: text, --restart: text}
          operands: [text, command]
        cronjob:
          aliases: [cj]
          remote: true
          options: {--image: text, --replicas: text, --port: text, --from: text, --schedule: text, --restart: text}
          operands: [text, command]
    delete:
      flags: [--all, -A --all-namespaces, --force, --ignore-not-found, -i --interactive, --now, -R --recursive, --wait]
      options:
        {-f --filename: source, -k --kustomize: read, --cascade: text?, --dry-run: text?, --field-selector: text,
         --grace-period: text, -o --output: text, --raw: text, -l --selector: text, --timeout: text}
      cases:
        - {with: [-R], reach: tree}
    replace:
      flags: [--force, -R --recursive, --save-config, --wait]
      options:
        {-f --filename: source, -k --kustomize: read, --cascade: text?, --dry-run: text?, --field-manager: text,
         --grace-period: text, -o --output: text, --raw: text, --subresource: text, --template: text, --timeout: text,
         --validate: text?}
      cases:
        - {with: [-R], reach: tree}
    patch:
      flags: [--local, -R --recursive]
      options:
        {-f --filename: source, -k --kustomize: read, --patch-file: read, --dry-run: text?, --field-manager: text,
         -o --output: text, -p --patch: text, --subresource: text, --template: text, --type: text}
    label: &kubectl-label
      flags: [--all, -A --all-namespaces, --list, --local, --overwrite, -R --recursive]
      options:
        {-f --filename: source, -k --kustomize: read, --dry-run: text?, --field-manager: text, --field-selector: text,
         -o --output: text, --resource-version: text, -l --selector: text, --template: text}
    annotate: *kubectl-label
    scale:
      flags: [--all, -R --recursive]
      options:
        {-f --filename: source, -k --kustomize: read, --current-replicas: text, --dry-run: text?, -o --output: text,
         --replicas: text, --resource-version: text, -l --selector: text, --template: text, --timeout: text}
    autoscale:
      flags: [-R --recursive, --save-config]
      options:
        {-f --filename: source, -k --kustomize: read, --cpu: text, --dry-run: text?, --field-manager: text, --max: text,
         --memory: text, --min: text, --name: text, -o --output: text, --template: text}
    expose:
      flags: [-R --recursive, --save-config]
      options:
        {-f --filename: source, -k --kustomize: read, --cluster-ip: text, --dry-run: text?, --external-ip: text,
         --field-manager: text, -l --labels: text, --load-balancer-ip: text, --name: text, -o --output: text,
         --override-type: text, --overrides: text, --port: text, --protocol: text, --selector: text,
         --session-affinity: text, --target-port: text, --template: text, --type: text}
    edit:
      flags: [--output-patch, -R --recursive, --save-config, --windows-line-endings]
      options:
        {-f --filename: source, -k --kustomize: read, --field-manager: text, -o --output: text, --subresource: text,
         --template: text, --validate: text?}
    logs:
      flags:
        [--all-containers, --all-pods, -f --follow, --ignore-errors, --insecure-skip-tls-verify-backend, --prefix,
         -p --previous, --timestamps]
      options:
        {-c --container: text, --limit-bytes: text, --max-log-requests: text, --pod-running-timeout: text,
         -l --selector: text, --since: text, --since-time: text, --tail: text}
    top: {}
    explain: {flags: [--recursive], options: {--api-version: text, -o --output: text}}
    events:
      flags: [-A --all-namespaces, --no-headers, -w --watch]
      options: {--chunk-size: text, --for: text, -o --output: text, --template: text, --types: text}
    api-resources:
      flags: [--cached, --namespaced, --no-headers]
      options: {--api-group: text, --categories: text, -o --output: text, --sort-by: text, --verbs: text}
    version: {flags: [--client], options: {-o --output: text}}
    port-forward: {options: {--address: text, --pod-running-timeout: text}}
    proxy:
      flags: [--append-server-path, --disable-filter]
      options:
        {--accept-hosts: text, --accept-paths: text, --address: text, --api-prefix: text, --keepalive: text,
         -p --port: text, --reject-methods: text, --reject-paths: text, -u --unix-socket: text, -w --www: text,
         -P --www-prefix: text}
    attach: {flags: [-q --quiet, -i --stdin, -t --tty], options: {-c --container: text, --pod-running-timeout: text}}
    drain:
      flags: [--delete-emptydir-data, --disable-eviction, --force, --ignore-daemonsets]
      options:
        {--chunk-size: text, --dry-run: text?, --grace-period: text, --pod-selector: text, -l --selector: text,
         --skip-wait-for-delete-timeout: text, --timeout: text}
    cordon: {options: {--dry-run: text?, -l --selector: text}}
    uncordon: {options: {--dry-run: text?, -l --selector: text}}
    taint:
      flags: [--all, --overwrite]
      options:
        {--dry-run: text?, --field-manager: text, -o --output: text, -l --selector: text, --template: text,
         --validate: text}
    exec:
      remote: true
      flags: [-q --quiet, -i --stdin, -t --tty]
      options: {-f --filename: source, -c --container: text, --pod-running-timeout: text}
      operands: [text, command]
      cases:
        - {with: [-f], operands: [command]}
    run:
      remote: true
      flags:
        [--allow-missing-template-keys, --attach, --command, --expose, --force, --leave-stdin-open, --privileged,
         -q --quiet, -R --recursive, --rm, --save-config, --show-managed-fields, -i --stdin, -t --tty, --wait]
      options:
        {-f --filename: source, --annotations: text, --cascade: text?, --dry-run: text?, --env: text,
         --field-manager: text, --grace-period: text, --image: text, --image-pull-policy: text, -k --kustomize: text,
         -l --labels: text, -o --output: text, --override-type: text, --overrides: text, --pod-running-timeout: text,
         --port: text, --restart: text, --template: text, --timeout: text}
      operands: [text, command]
    debug:
      remote: true
      flags:
        [--arguments-only, --attach, --keep-annotations, --keep-init-containers, --keep-labels, --keep-liveness,
         --keep-readiness, --keep-startup, -q --quiet, --replace, --same-node, --share-processes, -i --stdin, -t --tty]
      options:
        {-f --filename: source, -c --container: text, --copy-to: text, --custom: text, --env: text, --image: text,
         --image-pull-policy: text, --set-image: text, --target: text}
      operands: [text, command]
    rsh:
      remote: true
      flags: [-t --tty, -T --no-tty]
      options: {-c --container: text, --shell: text}
      operands: [text, command]
    cp:
      flags: [--no-preserve]
      options: {-c --container: text, --retries: text}
      operands: [remote-read, remote-destination]
      reach: tree
    rollout:
      flags: [-w --watch, -R --recursive]
      options:
        {-f --filename: source, -k --kustomize: read, -l --selector: text, -o --output: text, --revision: text,
         --to-revision: text, --timeout: text, --dry-run: text?}
    set:
      flags: [--all, --local, --overwrite, --list]
      options:
        {-f --filename: source, -k --kustomize: read, -l --selector: text, -o --output: text, -c --containers: text,
         -e --env: text, --from: text, --limits: text, --requests: text, --dry-run: text?}
    auth:
      subcommands:
        can-i: {flags: [-A --all-namespaces, --list, --no-headers, -q --quiet], options: {--subresource: text}}
    cluster-info:
      subcommands:
        dump:
          flags: [-A --all-namespaces]
          options: {--output-directory: write, --namespaces: text, -o --output: text}
    kustomize: {flags: [--enable-helm], options: {-o --output: write, --load-restrictor: text}, operands: [source?]}
    ctx: &kubectx
      flags: [-c --current, -d --delete, -u --unset]
      operands: [set:kube.context?]
      cases:
        - {with: [-d], operands: [text...]}
    ns: &kubens {flags: [-c --current, -f --force], operands: [set:kube.namespace?]}
    config:
      subcommands:
        set: {subcommands: {current-context: {operands: [set:kube.context]}}}
        use-context: {aliases: [use], operands: [set:kube.context]}
        set-context: {flags: [--current], options: {-n --namespace: set:kube.namespace}}
        view:
          flags: [--allow-missing-template-keys, --flatten, --merge, --minify, --raw, --show-managed-fields]
          options: {-o --output: text, --template: text}
        current-context: {}
        get-contexts: {}
        delete-context: {}
        rename-context: {}

kubectx: *kubectx

kubens: *kubens

kustomize:
  subcommands:
    build: {flags: [--enable-helm], options: {-o --output: write, --load-restrictor: text}, operands: [source?]}

stern:
  also: [k9s]
  flags: [-A --all-namespaces]
  options:
    {--context: fact:kube.context, -n --namespace: fact:kube.namespace, --kubeconfig: fact:env.KUBECONFIG,
     -l --selector: text, -c --container: text, -s --since: text, --tail: text, -o --output: text}

flux:
  flags: [-A --all-namespaces, -s --silent, --export, --with-source]
  options:
    {--context: fact:kube.context, -n --namespace: fact:kube.namespace, --kubeconfig: fact:env.KUBECONFIG,
     --timeout: text, --path: text, --branch: text, --interval: text}

argocd:
  flags: [--grpc-web, --insecure, --core, -y --yes, --prune]
  options: {--server: host, --kube-context: fact:kube.context, --auth-token: text, --config: text, -o --output: text}

istioctl:
  options:
    {--context: fact:kube.context, -n --namespace: fact:kube.namespace, -c --kubeconfig: fact:env.KUBECONFIG,
     -f --filename: read, --set: text}

kind:
  options:
    {--config: read, --kubeconfig: fact:env.KUBECONFIG, -n --name: text, --image: text, --wait: text,
     -v --verbosity: text}
  subcommands:
    create: {subcommands: {cluster: {always: {kind-*: set:kube.context}}}}
    export: {subcommands: {kubeconfig: {always: {kind-*: set:kube.context}}}}

k3d:
  subcommands:
    cluster: {subcommands: {create: {always: {k3d-*: set:kube.context}}}}

# Each carries its own `kubectl`.
k3s: {also: [k0s, microk8s], operands: [command]}

minikube:
  options: {-p --profile: text}
  operands: [program?, text...]
  subcommands:
    # Its own commands that share a name with a program.
    ssh: {remote: true, operands: [shell-words]}
    cp: {also: [mount]}
    start:
      flags: [--keep-context]
      always: {minikube: set:kube.context}
      cases:
        - {with: [-p], always: {}, options: {-p: set:kube.context}}
        - {with: [--keep-context], always: {}, options: {-p: text}}
