# As Talos makes it from a KubeProxyConfig document.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.34.3, osImage: Talos (v1.13.0)}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.34.3, osImage: Talos (v1.13.0)}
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
        command: [/usr/local/bin/kube-proxy, --config=/etc/proxy/config.conf]
        volumeMounts: [{name: config, mountPath: /etc/proxy}]
      volumes: [{name: config, configMap: {name: kube-proxy-config-5f2a9c}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy-config-5f2a9c}
data:
  config.conf: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    mode: nftables
