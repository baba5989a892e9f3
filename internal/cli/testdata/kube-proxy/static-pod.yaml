# As kOps runs it.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux, kops.k8s.io/instancegroup: a}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.34.3}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux, kops.k8s.io/instancegroup: a}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.34.3}
---
apiVersion: v1
kind: Pod
metadata: {name: kube-proxy-node-a, annotations: {kubernetes.io/config.mirror: 5f2a9c}}
spec:
  nodeName: node-a
  containers: [{name: kube-proxy, image: "example.test/kube-proxy:v1.34.3", command: [/usr/local/bin/kube-proxy, --v=2]}]
