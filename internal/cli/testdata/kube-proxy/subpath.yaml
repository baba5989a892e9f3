# As aks-engine made it from 1.16, under kube-addon-manager.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux, kubernetes.azure.com/role: master}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.24.9}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux, kubernetes.azure.com/role: master}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.24.9}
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
        image: example.test/kube-proxy:v1.24.9
        command: [kube-proxy, --config=/etc/proxy/config.yaml]
        volumeMounts: [{name: config, mountPath: /etc/proxy/config.yaml, subPath: config.yaml}]
      volumes: [{name: config, configMap: {name: kube-proxy-config}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy-config, labels: {addonmanager.kubernetes.io/mode: Reconcile}}
data:
  config.yaml: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    mode: iptables
