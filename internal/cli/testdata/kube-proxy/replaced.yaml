# Cilium does its work.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.34.3}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.34.3}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: cilium}
spec:
  selector: {matchLabels: {app: cilium}}
  template:
    metadata: {labels: {app: cilium}}
    spec:
      containers:
      - name: cilium
        image: example.test/cilium:v1.18.0
        command: [cilium-agent]
