{{- $store := include "gatec.store" . }}
{{- $isManaged := .Values.tls.certManager.enabled }}
apiVersion: apps/v1
kind: Deployment
{{ include "gatec.metadata" (list . "gatec-controller") }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if eq $store "postgres" }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    # One process at a time has the file. Sidecars keep their events meanwhile.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "gatec.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "gatec.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        gatec.dev/injection-checksum: {{ include "gatec.injection" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: gatec-controller
      # The Service called gatec would set GATEC_* variables.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{- with .Values.runAsUser }}
        runAsUser: {{ int . }}
        runAsGroup: {{ int . }}
        fsGroup: {{ int . }}
        fsGroupChangePolicy: OnRootMismatch
        {{- end }}
      containers:
        - name: controller
          image: {{ include "gatec.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [gatec-controller]
          args:
            - --listen={{ .Values.listenHost }}:8470
            - --{{ ternary "metrics" "probes" (or .Values.plainMetrics .Values.serviceMonitor.enabled) }}-listen={{ .Values.listenHost }}:8471
            {{- if and .Values.networkPolicy.enabled .Values.networkPolicy.metricsFrom }}
            - --metrics-name-commitments
            {{- end }}
            - --namespace={{ .Release.Namespace }}
            - --log-level={{ .Values.logLevel }}
            - --inject-settings=/etc/gatec-controller/injection/settings.json
            {{- if .Values.webhook.enabled }}
            - --webhook-configuration=gatec
            {{- end }}
            {{- if $isManaged }}
            - --tls-cert=/etc/gatec-controller/tls/tls.crt
            - --tls-key=/etc/gatec-controller/tls/tls.key
            - --tls-ca=/etc/gatec-controller/tls/ca.crt
            {{- else }}
            - --tls-secret=gatec-tls
            - --tls-lifetime={{ .Values.tls.lifetime }}
            {{- range include "gatec.names" . | fromJsonArray }}
            - {{ print "--tls-name=" . | quote }}
            {{- end }}
            {{- end }}
            {{- with .Values.store.retainFor }}
            - {{ print "--retain-for=" . | quote }}
            {{- end }}
            {{- with .Values.store.retainSize }}
            - {{ print "--retain-size=" . | quote }}
            {{- end }}
            {{- if .Values.outputs.allowHttp }}
            - --allow-http-outputs
            {{- else if hasPrefix "http://" (toString .Values.outputs.otlp.endpoint) }}
            {{- fail "outputs.otlp.endpoint would carry events in clear: use https://, or set outputs.allowHttp" }}
            {{- end }}
            {{- with .Values.outputs.otlp.endpoint }}
            - {{ print "--otlp-endpoint=" . | quote }}
            {{- end }}
            {{- range .Values.outputs.alerts.filters }}
            - {{ print "--alert-on=" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            {{- if eq $store "postgres" }}
            {{- with .Values.store.postgres }}
            {{- include "gatec.fromSecret" (list "GATEC_STORE" .secretName .secretKey) | nindent 12 }}
            {{- end }}
            {{- else }}
            - {name: GATEC_STORE, value: /data/events.db}
            - {name: SQLITE_TMPDIR, value: /data}
            {{- end }}
            {{- with .Values.adminToken.secretName }}
            {{- include "gatec.fromSecret" (list "GATEC_ADMIN_TOKEN" . $.Values.adminToken.secretKey) | nindent 12 }}
            {{- end }}
            {{- with .Values.outputs.otlp.secretName }}
            {{- include "gatec.fromSecret" (list "OTEL_EXPORTER_OTLP_HEADERS" . "headers") | nindent 12 }}
            {{- end }}
            {{- with .Values.outputs.alerts.secretName }}
            {{- include "gatec.fromSecret" (list "GATEC_ALERT_URL" . "url") | nindent 12 }}
            {{- include "gatec.fromSecret" (list "GATEC_ALERT_SECRET" . "secret") | nindent 12 }}
                  optional: true
            {{- end }}
            {{- with .Values.extraEnv }}{{ toYaml . | nindent 12 }}{{ end }}
          ports:
            - {name: https, containerPort: 8470}
            - {name: metrics, containerPort: 8471}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 5
          {{- if eq $store "postgres" }}
          lifecycle:
            # The webhook is called until every node has heard that this replica is going.
            preStop:
              sleep: {seconds: 3}
          {{- end }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: injection, mountPath: /etc/gatec-controller/injection, readOnly: true}
            {{- if $isManaged }}
            - {name: tls, mountPath: /etc/gatec-controller/tls, readOnly: true}
            {{- end }}
            {{- if ne $store "postgres" }}
            - {name: events, mountPath: /data}
            {{- end }}
            {{- if eq $store "node" }}
            - {name: events-folder, mountPath: /mnt/events-folder, readOnly: true}
            {{- end }}
      volumes:
        - name: injection
          configMap: {name: gatec-injection}
        {{- if $isManaged }}
        - name: tls
          secret: {secretName: gatec-certificate}
        {{- end }}
        {{- if ne $store "postgres" }}
        - name: events
          persistentVolumeClaim: {claimName: {{ .Values.store.existingClaim | default "gatec-events" | quote }}}
        {{- end }}
        {{- if eq $store "node" }}
        - name: events-folder
          persistentVolumeClaim: {claimName: gatec-events-folder}
        {{- end }}
      {{- if gt (int .Values.replicas) 1 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "gatec.selector" . | nindent 14 }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "gatec.metadata" (list . "gatec-controller") }}
spec:
  # A lone replica must not keep its node from being drained.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "gatec.selector" . | nindent 6 }}
{{- end }}
