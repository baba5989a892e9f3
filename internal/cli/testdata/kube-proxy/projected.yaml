# A projected volume that renames the key, beside a DaemonSet for Windows.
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
metadata: {name: kube-proxy}
spec:
  selector: {matchLabels: {app: kube-proxy}}
  template:
    metadata: {labels: {app: kube-proxy}}
    spec:
      containers:
      - name: kube-proxy
        image: example.test/kube-proxy:v1.34.3
        command: [kube-proxy, --config=/etc/proxy/proxy.yaml]
        volumeMounts: [{name: all, mountPath: /etc/proxy}]
      volumes:
      - name: all
        projected:
          sources:
          - configMap: {name: access}
          - configMap: {name: settings, items: [{key: linux, path: proxy.yaml}]}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: kube-proxy-windows}
spec:
  selector: {matchLabels: {app: kube-proxy-windows}}
  template:
    metadata: {labels: {app: kube-proxy-windows}}
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      containers:
      - name: kube-proxy
        image: example.test/kube-proxy:v1.34.3
        command: [kube-proxy.exe]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  linux: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    mode: iptables
