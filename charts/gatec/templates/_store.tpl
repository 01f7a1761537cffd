{{/*
Where events go: postgres, existing, claim or node. A release keeps the kind of volume that it began with.
Under `helm template`, lookup finds nothing, not even kube-system, and a default StorageClass is taken for granted.
*/}}
{{- define "gatec.store" -}}
{{- $store := .Values.store }}
{{- if $store.postgres.secretName }}postgres
{{- else if gt (int .Values.replicas) 1 }}
  {{- fail "several replicas cannot share SQLite: set store.postgres.secretName, or replicas=1" }}
{{- else if $store.existingClaim }}existing
{{- else if ne $store.volume "auto" }}{{ $store.volume }}
{{- else if lookup "v1" "PersistentVolumeClaim" .Release.Namespace "gatec-events-folder" }}node
{{- else if or $store.storageClass (lookup "v1" "PersistentVolumeClaim" .Release.Namespace "gatec-events") }}claim
{{- else if not (lookup "v1" "Namespace" "" "kube-system") }}claim
{{- else }}
  {{- $kind := "node" }}
  {{- range (lookup "storage.k8s.io/v1" "StorageClass" "" "").items }}
    {{- if eq (dig "metadata" "annotations" "storageclass.kubernetes.io/is-default-class" "" .) "true" }}
      {{- $kind = "claim" }}
    {{- end }}
  {{- end }}
  {{- $kind }}
{{- end }}
{{- end }}

{{/* The node that holds the events: the one that held them before, even for an earlier release, if it is still there. */}}
{{- define "gatec.node" -}}
{{- $node := .Values.store.node }}
{{- if not $node }}
  {{- $claim := lookup "v1" "PersistentVolumeClaim" .Release.Namespace "gatec-events" }}
  {{- range (lookup "v1" "PersistentVolume" "" "").items }}
    {{- $held := dig "metadata" "annotations" "gatec.dev/node" "" . }}
    {{- if and $held (eq (dig "spec" "claimRef" "namespace" "" .) $.Release.Namespace) }}
      {{- if eq .metadata.name (dig "spec" "volumeName" "" $claim) }}{{ $node = $held }}
      {{- else if and (not $claim) (lookup "v1" "Node" "" $held) }}{{ $node = $held }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if not $node }}
  {{- range $candidate := (lookup "v1" "Node" "" "").items }}
    {{- $fits := and (not $node) (eq (dig "metadata" "labels" "kubernetes.io/os" "linux" .) "linux") }}
    {{- range dig "spec" "taints" list . }}
      {{- if ne .effect "PreferNoSchedule" }}{{ $fits = false }}{{ end }}
    {{- end }}
    {{- range $key, $value := $.Values.nodeSelector }}
      {{- if ne (dig "metadata" "labels" $key "" $candidate) $value }}{{ $fits = false }}{{ end }}
    {{- end }}
    {{- if $fits }}{{ $node = .metadata.name }}{{ end }}
  {{- end }}
{{- end }}
{{- $node }}
{{- end }}
