{{- /* Helm never upgrades what is in a chart's crds/ folder. Deleting these would delete every policy. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- if not (include "gatec.isForeign" (list $ $crd.metadata.name)) }}
{{- $_ = set $crd.metadata "annotations" (include "gatec.kept" $ | fromYaml) }}
{{- $_ = set $crd.metadata "labels" (include "gatec.labels" $ | fromYaml) }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
{{- end }}
