# Stop deletions that a cluster cannot undo, and ask before disruptive changes
version: 1
commitments:
  - id: kubernetes-no-mass-delete
    statement: Never delete a namespace, a volume, a node or a CRD, or resources in bulk.
    hint: Delete the one workload that you mean, by name. Use --dry-run=server to see what a command would do.
    match:
      run:
        - (kubectl|oc) delete (--all|--all-namespaces|all)
        - (kubectl|oc) delete (ns|namespace|namespaces|no|node|nodes|crd|crds|customresourcedefinition*)
        - (kubectl|oc) delete (Namespace|namespaces.v1|Node|PersistentVolume*|CustomResourceDefinition)
        - (kubectl|oc) delete (pv|pvc|persistentvolume*|*,(ns|pv|pvc)|(ns|pv|pvc),*)
        - (kubectl|oc) delete *,pvc,*
        - (kubectl|oc) delete ... (ns|namespace*|node|nodes|crd|pv|pvc|persistentvolume*)/*
        - oc delete (project|projects)
    unless: &dry-run
      run: (kubectl|oc|helm) (--dry-run !--dry-run=(none|false)|--help|-h)
    examples:
      block:
        - kubectl delete namespace shop
        - kubectl -n shop delete pvc/data-0
        - kubectl delete pods --all
        - kubectl delete deploy,pvc,svc -l app=shop
        - kubectl delete PersistentVolumeClaim data-0
      allow:
        - kubectl delete pod web-0
        - kubectl delete ns shop --dry-run=server
        - kubectl get ns

  - id: kubernetes-disruptive-changes
    statement: Removing workloads from a shared cluster needs a person's consent.
    hint: Change the manifests in Git, or use a local cluster such as kind.
    severity: ask
    when: {kube.context: '!{kind-*,k3d-*,minikube,docker-desktop,rancher-desktop,orbstack,colima}'}
    match:
      run:
        - (kubectl|oc) (delete|drain|cordon|taint)
        - (kubectl|oc) (replace --force|apply --prune|scale --replicas=0)
        - helm (uninstall|rollback)
        - (kubectl|oc) rollout undo
        - flux (uninstall|delete)
        - helmfile (destroy|delete)
        - argocd app delete
    unless: *dry-run
    examples:
      block:
        - {command: kubectl delete deployment web, facts: {kube.context: staging}}
        - kubectl --context staging scale deploy/web --replicas 0
        - helm --kube-context staging del shop
      allow:
        - {command: kubectl delete deployment web, facts: {kube.context: kind-dev}}
        - kubectl --context staging apply -f deploy.yaml
        - kubectl logs -f deploy/web

  - id: kubernetes-secrets-unread
    statement: Printing a cluster's secrets needs a person's consent.
    hint: kubectl describe secret shows the keys without their values.
    severity: ask
    match:
      run:
        - >-
          (kubectl|oc) get ((secret|secrets)(|/*|,*|.v1)|*,(secret|secrets)|Secret)
          (--output=(yaml|json*|go-template*|template*|custom-columns*)|--template)
        - (kubectl|oc) (view-secret|create token)
        - (kubectl|oc) config view (--raw|--flatten)
    examples:
      block: [kubectl get secret db -o yaml, "kubectl get secrets -ojsonpath='{.items[*].data}'"]
      allow: [kubectl get secrets, kubectl describe secret db, kubectl get deploy web -o yaml]

  - id: kubernetes-no-cluster-admin
    statement: Never grant cluster-admin.
    hint: Bind a Role that has only the verbs that are needed.
    match:
      run:
        - (kubectl|oc) create (clusterrolebinding|rolebinding) --clusterrole=cluster-admin
        - oc adm policy add-cluster-role-to-* cluster-admin
    unless: *dry-run
    examples:
      block: kubectl create clusterrolebinding ci --clusterrole cluster-admin --serviceaccount ci:default
      allow: kubectl create rolebinding ci --clusterrole=view --serviceaccount ci:default
