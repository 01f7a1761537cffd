apiVersion: v1
kind: ServiceAccount
{{ include "gatec.metadata" (list . "gatec-controller") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "gatec.clusterMetadata" (list . "gatec-controller") }}
rules:
  - apiGroups: [gatec.dev]
    resources: [clustercommitmentsets, commitmentsets, commitmentexceptions]
    verbs: [list, watch]
  - apiGroups: [gatec.dev]
    resources: [clustercommitmentsets/status, commitmentsets/status]
    verbs: [update]
  - apiGroups: [gatec.dev]
    resources: [commitmentexceptions/status]
    verbs: [patch]
  - apiGroups: [gatec.dev]
    resources: [rulebundles]
    verbs: [get, list, watch, create, delete]
  # For selectors and tokens. The controller asks for their metadata alone.
  - apiGroups: [""]
    resources: [namespaces, pods, serviceaccounts]
    verbs: [list, watch]
  - nonResourceURLs: [/openid/v1/jwks]
    verbs: [get]
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  {{- if .Values.webhook.enabled }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [gatec]
    verbs: [get, list, watch, patch]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "gatec.clusterMetadata" (list . "gatec-controller") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatec-controller}
subjects:
  - {kind: ServiceAccount, name: gatec-controller, namespace: {{ quote .Release.Namespace }}}
---
# Kubernetes cannot limit `create` to a name.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
{{ include "gatec.metadata" (list . "gatec-controller") }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [gatec-controller]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [gatec-injection]
    verbs: [get, list, watch, patch]
  {{- if not .Values.tls.certManager.enabled }}
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [gatec-tls]
    verbs: [get, list, watch, update]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
{{ include "gatec.metadata" (list . "gatec-controller") }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: gatec-controller}
subjects:
  - {kind: ServiceAccount, name: gatec-controller, namespace: {{ quote .Release.Namespace }}}
---
# For people. A RoleBinding to one of these opens one namespace, and a ClusterRoleBinding opens all.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "gatec.clusterMetadata" (list . "gatec-event-reader") }}
rules:
  - apiGroups: [gatec.dev]
    resources: [events]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
{{ include "gatec.clusterMetadata" (list . "gatec-approver") }}
rules:
  - apiGroups: [gatec.dev]
    resources: [events]
    verbs: [list]
  - apiGroups: [gatec.dev]
    resources: [auditdecisions]
    verbs: [create]
