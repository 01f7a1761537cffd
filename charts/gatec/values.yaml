# Holds gatec and gatec-controller. The Dockerfile builds it.
image:
  repository: gatec
  # Default: the chart's appVersion.
  tag: ""
  # Wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
  # Names of Secrets, which must also be in each namespace with injected pods.
  pullSecrets: []

# More than one needs store.postgres.
replicas: 1

store:
  postgres:
    # A Secret with a postgres:// URL. Without one, events go to SQLite on a volume that outlives the release.
    secretName: ""
    secretKey: url
  # claim: from a StorageClass. node: a folder on one node. auto: node if Helm sees no default class, else claim.
  volume: auto
  existingClaim: ""
  storageClass: ""
  size: 10Gi
  # For a node volume. Default: the first node that is ready, has no taint and meets nodeSelector.
  node: ""
  nodePath: /var/lib/gatec
  # Older events are deleted. Keep retainSize below size; "" sets no limit.
  retainFor: 90d
  retainSize: 8GiB

tls:
  # Of a certificate. It is renewed when a third of that is left.
  lifetime: 2160h
  # Besides the Service's names and localhost.
  extraNames: []
  certManager:
    enabled: false
    # Default: an authority that the chart has cert-manager make.
    issuerRef: {}

webhook:
  # Injects the pods of namespaces with the label gatec.dev/inject=enabled.
  enabled: true
  timeoutSeconds: 10

# For the webhook and `gatec inject` alike.
injection:
  harnesses: [claude, codex, cursor, dsh, gemini, opencode]
  # Public keys, one of which must have signed each bundle.
  trustedKeys: []
  recordCalls: false
  # As in config.json, such as {url: "https://api.deepseek.com/v1", model: deepseek-chat}.
  judge: {}
  # {name, key} of a Secret in the pod's namespace. Only the sidecar gets it.
  judgeKey: null
  # Questions a minute, for each pod.
  judgeRate: 120
  # The same for the reviewer of audits.
  audit: {}
  auditKey: null
  # Further managed files by their paths below /etc, such as claude-code/managed-settings.json.
  files: {}
  # A ConfigMap with ca.crt in each pod's namespace, in place of the authority that a pod is given when it is made.
  caConfigMap: null
  tokenSeconds: 3600
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 256Mi}

# Of the controller and the sidecars. null leaves it to a platform that assigns one.
runAsUser: 65532

# A Secret with a token that reads every event. People can use their own Kubernetes tokens instead.
adminToken:
  secretName: ""
  secretKey: token

outputs:
  # Lets a URL be http://, where a mesh encrypts or the network is trusted.
  allowHttp: false
  otlp:
    endpoint: ""
    # A Secret with the key headers, as in OTEL_EXPORTER_OTLP_HEADERS.
    secretName: ""
  alerts:
    # A Secret with the key url and, to sign each alert, secret.
    secretName: ""
    # Filters, such as outcome=block.
    filters: []

crds:
  # They are upgraded with the release, and outlive it.
  install: true
  # Also those that something else has installed. Helm then needs --take-ownership --force-conflicts.
  adopt: false

service:
  type: ClusterIP
  port: 443
  annotations: {}

podDisruptionBudget:
  enabled: true

networkPolicy:
  enabled: false
  # Peers that may reach the controller: agents, readers and the API server. Empty: anyone.
  from: []
  # Peers that may read metrics, which then name commitments too. Empty: any pod.
  metricsFrom: []
  # Rules that must cover DNS, the API server, PostgreSQL and the outputs. Empty: no limit.
  egress: []

# Serves /metrics on port 8471 without TLS or a token.
plainMetrics: false

serviceMonitor:
  # It implies plainMetrics.
  enabled: false
  interval: 30s
  labels: {}

prometheusRule:
  enabled: false
  labels: {}

grafanaDashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}

# "[::]" on a cluster with IPv6 alone.
listenHost: 0.0.0.0
logLevel: info
resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 2Gi}
extraArgs: []
extraEnv: []
podAnnotations: {}
podLabels: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
