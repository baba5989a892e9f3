# No known distribution; flags in args, each as two words.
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
metadata: {name: service-proxy}
spec:
  selector: {matchLabels: {app: service-proxy}}
  template:
    metadata: {labels: {app: service-proxy}}
    spec:
      containers:
      - name: kube-proxy
        image: example.test/kube-proxy:v1.34.3
        command: [kube-proxy]
        args: [--metrics-bind-address, "127.0.0.1:10249", --proxy-mode, iptables]
