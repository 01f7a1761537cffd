apiVersion: v1
kind: Service
{{ include "gatec.metadata" (list . "gatec") }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "gatec.selector" . | nindent 4 }}
  ports:
    - {name: https, port: {{ .Values.service.port }}, targetPort: https}
---
# Apart, so that a LoadBalancer does not expose it.
apiVersion: v1
kind: Service
{{ include "gatec.metadata" (list . "gatec-metrics") }}
spec:
  clusterIP: None
  selector: {{- include "gatec.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8471, targetPort: metrics}
{{- with .Values.networkPolicy }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "gatec.metadata" (list $ "gatec-controller") }}
spec:
  podSelector:
    matchLabels: {{- include "gatec.selector" $ | nindent 6 }}
  policyTypes: [Ingress{{ if .egress }}, Egress{{ end }}]
  ingress:
    - ports: [{port: 8470}]
      {{- with .from }}
      from: {{ toJson . }}
      {{- end }}
    - ports: [{port: 8471}]
      from: {{ .metricsFrom | default (list (dict "namespaceSelector" dict)) | toJson }}
  {{- with .egress }}
  egress: {{ toJson . }}
  {{- end }}
{{- end }}
{{- end }}
