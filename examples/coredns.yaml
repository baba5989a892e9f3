# Sends the zone consul to Consul, and gives CoreDNS more memory and replicas that fit the cluster.
apiVersion: kubetend.dev/v1alpha1
kind: CoreAddons
metadata:
  name: default
spec:
  coreDNS:
    forwardZones:
    - zone: consul
      to: ["192.0.2.5:8600"]
    autoscale: {nodesPerReplica: 16, coresPerReplica: 256, min: 2, max: 50}
    workload:
      resources:
        limits: {memory: 300Mi}
