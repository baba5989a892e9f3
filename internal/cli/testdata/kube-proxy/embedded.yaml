# k3s has no object for it.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.34.3+k3s1}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.34.3+k3s1}
