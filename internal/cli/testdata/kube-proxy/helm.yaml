# Installed by a Helm release.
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
metadata: {name: kube-proxy, annotations: {meta.helm.sh/release-name: proxy, meta.helm.sh/release-namespace: kube-system}}
spec:
  selector: {matchLabels: {app: kube-proxy}}
  template:
    metadata: {labels: {app: kube-proxy}}
    spec:
      containers:
      - name: kube-proxy
        image: example.test/kube-proxy:v1.34.3
        command: [kube-proxy, --proxy-mode=iptables]
