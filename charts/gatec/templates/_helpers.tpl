{{/* A cluster has one gatec, so names are fixed and docs can spell them. */}}

{{- define "gatec.selector" -}}
app.kubernetes.io/name: gatec
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gatec.labels" -}}
{{ include "gatec.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root and a name. The labels come last, so that more can follow. */}}
{{- define "gatec.metadata" -}}
{{- $root := index . 0 -}}
metadata:
  name: {{ index . 1 }}
  namespace: {{ $root.Release.Namespace | quote }}
  labels: {{- include "gatec.labels" $root | nindent 4 }}
{{- end }}

{{- define "gatec.clusterMetadata" -}}
metadata:
  name: {{ index . 1 }}
  labels: {{- include "gatec.labels" (index . 0) | nindent 4 }}
{{- end }}

{{/* Annotations for what must outlive the release. */}}
{{- define "gatec.kept" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}

{{- define "gatec.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{- define "gatec.host" -}}
gatec.{{ .Release.Namespace }}.svc
{{- end }}

{{/* The certificate's names, as JSON. localhost is for `kubectl port-forward`. */}}
{{- define "gatec.names" -}}
{{- $host := include "gatec.host" . }}
{{- concat (list $host (printf "%s.cluster.local" $host) "localhost" "127.0.0.1") .Values.tls.extraNames | toJson }}
{{- end }}

{{- define "gatec.injection" -}}
{{- $settings := deepCopy .Values.injection }}
{{- $_ := set $settings "image" (include "gatec.image" .) }}
{{- $_ = set $settings "imagePullPolicy" .Values.image.pullPolicy }}
{{- $_ = set $settings "imagePullSecrets" .Values.image.pullSecrets }}
{{- $_ = set $settings "runAsUser" .Values.runAsUser }}
{{- $_ = set $settings "server" (printf "https://%s:%d" (include "gatec.host" .) (int .Values.service.port)) }}
{{- toPrettyJson $settings }}
{{- end }}

{{/* Takes a variable's name, a Secret's name and a key. */}}
{{- define "gatec.fromSecret" -}}
- name: {{ index . 0 }}
  valueFrom:
    secretKeyRef:
      name: {{ index . 1 | quote }}
      key: {{ index . 2 | quote }}
{{- end }}

{{/* Takes the root and a CRD's name. Not empty if something else has installed that CRD. */}}
{{- define "gatec.isForeign" -}}
{{- $root := index . 0 }}
{{- with lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" (index . 1) }}
{{- $name := dig "metadata" "annotations" "meta.helm.sh/release-name" "" . }}
{{- $namespace := dig "metadata" "annotations" "meta.helm.sh/release-namespace" "" . }}
{{- if not (or $root.Values.crds.adopt (and (eq $name $root.Release.Name) (eq $namespace $root.Release.Namespace))) }}yes{{ end }}
{{- end }}
{{- end }}
