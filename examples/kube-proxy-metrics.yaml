# Lets Prometheus scrape kube-proxy, which listens on loopback by default.
apiVersion: kubetend.dev/v1alpha1
kind: CoreAddons
metadata:
  name: default
spec:
  kubeProxy:
    config:
      metricsBindAddress: 0.0.0.0:10249
