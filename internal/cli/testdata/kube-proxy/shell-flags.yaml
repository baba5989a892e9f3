# As EKS made it before 1.12.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux, eks.amazonaws.com/nodegroup: a}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.11.5}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux, eks.amazonaws.com/nodegroup: a}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.11.5}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy}
spec:
  selector: {matchLabels: {app: kube-proxy}}
  template:
    metadata: {labels: {app: kube-proxy}}
    spec:
      containers:
      - name: kube-proxy
        image: example.test/kube-proxy:v1.11.5
        command:
        - /bin/sh
        - -c
        - kube-proxy --resource-container="" --oom-score-adj=-998 --master=https://api.example.test --kubeconfig=/etc/kubeconfig 1>>/var/log/kube-proxy.log 2>&1
