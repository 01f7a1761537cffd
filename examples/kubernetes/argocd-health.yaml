# Teaches Argo CD the health of both kinds of set. Merge it into Argo CD's own ConfigMap:
#   kubectl -n argocd patch configmap argocd-cm --patch-file examples/kubernetes/argocd-health.yaml
data:
  resource.customizations.health.gatec.dev_ClusterCommitmentSet: &health |
    local health = {status = "Progressing", message = "Waiting for the gatec controller"}
    local conditions = {}
    for _, condition in ipairs(obj.status and obj.status.conditions or {}) do
      if condition.observedGeneration == obj.metadata.generation then
        conditions[condition.type] = condition
      end
    end
    if conditions.Ready then
      health.message = conditions.Ready.message
      if conditions.Ready.status == "True" then
        health.status = "Healthy"
      elseif conditions.Stalled then
        health.status = "Degraded"
      elseif conditions.Ready.reason == "Suspended" then
        health.status = "Suspended"
      end
    end
    return health
  resource.customizations.health.gatec.dev_CommitmentSet: *health
