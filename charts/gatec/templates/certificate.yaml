{{- with .Values.tls.certManager }}
{{- if .enabled }}
{{- if not .issuerRef }}
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "gatec.metadata" (list $ "gatec-self-signed") }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "gatec.metadata" (list $ "gatec-authority") }}
spec:
  isCA: true
  commonName: gatec authority
  secretName: gatec-authority
  duration: 87600h
  # Running sidecars know the authority by its name and key, so a renewal must keep both.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: gatec-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
{{ include "gatec.metadata" (list $ "gatec") }}
spec:
  ca: {secretName: gatec-authority}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Certificate
{{ include "gatec.metadata" (list $ "gatec") }}
spec:
  secretName: gatec-certificate
  duration: {{ $.Values.tls.lifetime }}
  {{- $dnsNames := list }}
  {{- $addresses := list }}
  {{- range include "gatec.names" $ | fromJsonArray }}
  {{- if regexMatch "^[0-9.]+$|:" . }}{{ $addresses = append $addresses . }}{{ else }}{{ $dnsNames = append $dnsNames . }}{{ end }}
  {{- end }}
  dnsNames: {{ toJson $dnsNames }}
  ipAddresses: {{ toJson $addresses }}
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {{ .issuerRef | default (dict "kind" "Issuer" "name" "gatec") | toJson }}
{{- end }}
{{- end }}
