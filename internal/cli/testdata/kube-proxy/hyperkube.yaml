# As aks-engine made it before 1.16, under kube-addon-manager.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux, kubernetes.azure.com/role: master}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.15.4}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux, kubernetes.azure.com/role: master}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.15.4}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy, labels: {addonmanager.kubernetes.io/mode: Reconcile}}
spec:
  selector: {matchLabels: {app: kube-proxy}}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 50%}}
  template:
    metadata: {labels: {app: kube-proxy}}
    spec:
      containers:
      - name: kube-proxy
        image: example.test/hyperkube-amd64:v1.15.4
        command: [/hyperkube, kube-proxy, --kubeconfig=/etc/kubeconfig, --cluster-cidr=10.244.0.0/16]
