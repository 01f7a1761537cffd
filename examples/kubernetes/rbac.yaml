# All that gatec-controller needs without --tls-secret and --inject-settings, and a role for people who read events.
apiVersion: v1
kind: Namespace
metadata:
  name: gatec-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: gatec-controller
  namespace: gatec-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatec-controller
rules:
  - apiGroups: [gatec.dev]
    resources: [clustercommitmentsets, commitmentsets]
    verbs: [list, watch]
  - apiGroups: [gatec.dev]
    resources: [clustercommitmentsets/status, commitmentsets/status]
    verbs: [update]
  - apiGroups: [gatec.dev]
    resources: [rulebundles]
    verbs: [get, list, watch, create, delete]
  - apiGroups: [gatec.dev]
    resources: [commitmentexceptions]
    verbs: [list, watch]
  - apiGroups: [gatec.dev]
    resources: [commitmentexceptions/status]
    verbs: [patch]
  # For selectors, and for checking agents' tokens. The controller asks for their metadata alone.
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: gatec-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: gatec-controller
subjects:
  - kind: ServiceAccount
    name: gatec-controller
    namespace: gatec-system
---
# For electing the replica that writes.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: gatec-controller
  namespace: gatec-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [gatec-controller]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: gatec-controller
  namespace: gatec-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: gatec-controller
subjects:
  - kind: ServiceAccount
    name: gatec-controller
    namespace: gatec-system
---
# A RoleBinding to this opens one namespace's events, and a ClusterRoleBinding opens all.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: gatec-event-reader
rules:
  - apiGroups: [gatec.dev]
    resources: [events]
    verbs: [list]
