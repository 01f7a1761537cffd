{{- $kind := include "gatec.store" . }}
{{- $store := .Values.store }}
{{- if eq $kind "claim" }}
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "gatec.metadata" (list . "gatec-events") }}
  annotations: {{- include "gatec.kept" . | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $store.storageClass }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests: {storage: {{ $store.size }}}
{{- else if eq $kind "node" }}
{{- /*
Two volumes name one folder, so that no container needs root. The kubelet creates the folder of a hostPath volume
but leaves it to root, and gives that of a local volume to the pod's group but does not create it.
*/}}
{{- $node := include "gatec.node" . }}
{{- $path := printf "%s/%s" (trimSuffix "/" $store.nodePath) .Release.Namespace }}
{{- range $claim := list "gatec-events" "gatec-events-folder" }}
{{- $volume := dig "spec" "volumeName" "" (lookup "v1" "PersistentVolumeClaim" $.Release.Namespace $claim) }}
{{- if not $volume }}
  {{- $volume = printf "%s-%s" $claim $.Release.Namespace }}
  {{- /* One that a deleted claim has released is never bound again. */}}
  {{- if lookup "v1" "PersistentVolume" "" $volume }}{{ $volume = printf "%s-%s" $volume (now | unixEpoch) }}{{ end }}
{{- end }}
---
apiVersion: v1
kind: PersistentVolume
{{ include "gatec.clusterMetadata" (list $ $volume) }}
  annotations: {{- include "gatec.kept" $ | nindent 4 }}
    gatec.dev/node: {{ quote $node }}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: {{ $store.size }}}
  persistentVolumeReclaimPolicy: Retain
  claimRef: {namespace: {{ quote $.Release.Namespace }}, name: {{ $claim }}}
  {{- if eq $claim "gatec-events" }}
  local: {path: {{ quote $path }}}
  {{- else }}
  hostPath: {path: {{ quote $path }}, type: DirectoryOrCreate}
  {{- end }}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            {{- if $node }}
            {{- $host := dig "metadata" "labels" "kubernetes.io/hostname" $node (lookup "v1" "Node" "" $node) }}
            - {key: kubernetes.io/hostname, operator: In, values: [{{ quote $host }}]}
            {{- else }}
            - {key: kubernetes.io/os, operator: In, values: [linux]}
            {{- end }}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "gatec.metadata" (list $ $claim) }}
  annotations: {{- include "gatec.kept" $ | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  storageClassName: ""
  volumeName: {{ $volume }}
  resources:
    requests: {storage: {{ $store.size }}}
{{- end }}
{{- end }}
