apiVersion: kubetend.dev/v1alpha1
kind: CoreAddons
spec:
  kubeProxy:
    config: {metricsBindAddress: "0.0.0.0:10249"}
  coreDNS:
    forwardZones: [{zone: corp.example, to: [192.0.2.5]}]
