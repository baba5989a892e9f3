# The controller and the declaration, on every cluster that Argo CD knows with this label.
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: kubetend
  namespace: argocd
spec:
  goTemplate: true
  # Unlabelling a cluster must not delete the controller together with the declaration that it still has to give back.
  syncPolicy: {preserveResourcesOnDeletion: true}
  generators:
  - clusters:
      selector:
        matchLabels: {kubetend.dev/enabled: "true"}
  template:
    metadata:
      name: kubetend-{{.nameNormalized}}
    spec:
      project: default
      source:
        repoURL: https://git.example/platform.git
        targetRevision: main
        path: kubetend
        # Argo CD applies a CRD before the objects of its kind.
        directory: {recurse: true}
      destination:
        server: "{{.server}}"
      syncPolicy:
        automated: {prune: true, selfHeal: true}
