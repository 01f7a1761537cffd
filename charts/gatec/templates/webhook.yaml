# The controller adds ca.crt here, and caBundle below.
apiVersion: v1
kind: ConfigMap
{{ include "gatec.metadata" (list . "gatec-injection") }}
data:
  settings.json: |{{ include "gatec.injection" . | nindent 4 }}
{{- define "gatec.webhook" -}}
admissionReviewVersions: [v1]
sideEffects: None
# Only for namespaces that have opted in: there, no pod is better than an ungated one.
failurePolicy: Fail
timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
namespaceSelector:
  matchLabels: {gatec.dev/inject: enabled}
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ quote .Release.Namespace }}]}
clientConfig:
  service: {namespace: {{ quote .Release.Namespace }}, name: gatec, port: {{ .Values.service.port }}, path: /admit}
{{- end }}
{{- define "gatec.gateOf" -}}
{{ . }}.spec.?initContainers.orValue([]).filter(it, it.name in ['gatec', 'gatec-install']).map(it, it.image) + [{{ . }}.metadata.?annotations[?'gatec.dev/gemini-settings'].orValue('')]
{{- end }}
{{- if .Values.webhook.enabled }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
{{ include "gatec.clusterMetadata" (list . "gatec") }}
webhooks:
  - name: inject.gatec.dev
    {{- include "gatec.webhook" . | nindent 4 }}
    # Containers that other webhooks add are gated too.
    reinvocationPolicy: IfNeeded
    rules:
      - {operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods/ephemeralcontainers], scope: Namespaced}
  - name: update.gatec.dev
    {{- include "gatec.webhook" . | nindent 4 }}
    rules:
      - {operations: [UPDATE], apiGroups: [""], apiVersions: [v1], resources: [pods], scope: Namespaced}
    # Any other update, such as the end of a Job, must not wait for the controller.
    matchConditions:
      - name: changes-the-gate
        expression: >-
          {{ include "gatec.gateOf" "object" }} !=
          {{ include "gatec.gateOf" "oldObject" }}
{{- end }}
