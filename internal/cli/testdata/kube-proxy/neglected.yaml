# Years of leftovers: dead flags, typos, removed fields and a gate that an upgrade takes away.
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.1}]
  nodeInfo: {kubeletVersion: v1.30.3}
---
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/os: linux}}
status:
  addresses: [{type: InternalIP, address: 192.0.2.2}]
  nodeInfo: {kubeletVersion: v1.30.3}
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
        image: example.test/kube-proxy:v1.25.3
        command: [kube-proxy, --config=/etc/proxy/config, --metrics-bind-address=$(HOST_IP):10249, --logtostderr=true]
        volumeMounts: [{name: config, mountPath: /etc/proxy}]
      volumes: [{name: config, configMap: {name: kube-proxy}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: kube-proxy}
data:
  config: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    mode: ipvs
    metricBindAddress: 0.0.0.0:10249
    resourceContainer: ""
    udpIdleTimeout: 250ms
    featureGates: {EndpointSliceTerminatingCondition: true}
