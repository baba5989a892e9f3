# The file is named in args, as two words, behind a wrapper. A ConfigMap with the usual name is a decoy.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux, eks.amazonaws.com/nodegroup: a}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.34.3}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux, eks.amazonaws.com/nodegroup: a}}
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
        image: example.test/kube-proxy:v1.34.3-eksbuild.2
        command: [/go-runner]
        args: [--log-file=/var/log/kube-proxy.log, --also-stdout, kube-proxy, --v=2, --config, /etc/proxy/config]
        volumeMounts: [{name: config, mountPath: /etc/proxy/}]
      volumes: [{name: config, configMap: {name: kube-proxy-config}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy-config}
data:
  config: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    metricsBindAddress: 127.0.0.1:10249 # stock
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy}
data:
  config.conf: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    metricsBindAddress: 0.0.0.0:10249
