# Takes over CoreDNS after kubetend adopt. The ConfigMap holds the file of --values-out, under the key values.yaml.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: coredns
  namespace: kube-system
  annotations:
    # Deleting a HelmRelease uninstalls it, and the cluster would have no DNS.
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  releaseName: coredns
  interval: 1h
  chart:
    spec:
      chart: ./charts/coredns
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  valuesFrom: [{kind: ConfigMap, name: coredns-values}]
  install:
    # Flux uninstalls a failed install before it tries again.
    remediation: {retries: 0}
