apiVersion: kubetend.dev/v1alpha1
kind: CoreAddons
spec:
  coreDNS:
    forwardZones: [{zone: corp.example, to: [198.51.100.5]}]
    workload: {replicas: 4}
