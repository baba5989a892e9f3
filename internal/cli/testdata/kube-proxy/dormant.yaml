# GKE keeps a DaemonSet that selects no node.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.34.3-gke.1}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.34.3-gke.1}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy}
spec:
  selector: {matchLabels: {app: kube-proxy}}
  template:
    metadata: {labels: {app: kube-proxy}}
    spec:
      nodeSelector: {node.kubernetes.io/kube-proxy-ds-ready: "true"}
      containers:
      - name: kube-proxy
        image: example.test/kube-proxy:v1.34.3-gke.1
        command: [/bin/sh, -c, kube-proxy --v=2]
