# A file mounted by subPath, owned by kube-addon-manager.
apiVersion: v1
kind: ConfigMap
metadata:
  name: node-kubeconfig
  namespace: kube-system
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: default
    contexts: [{name: default, context: {cluster: default, user: default}}]
    clusters:
    - name: default
      cluster: {server: "https://198.18.0.1:6443", certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt}
    users: [{name: default, user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-proxy-config
  namespace: kube-system
  labels: {addonmanager.kubernetes.io/mode: Reconcile, kubernetes.io/cluster-service: "true"}
data:
  config.yaml: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    clientConnection:
      kubeconfig: /var/lib/kubelet/kubeconfig
    clusterCIDR: 10.244.0.0/16
    conntrack:
      maxPerCore: 0
    mode: iptables
    configSyncPeriod: 20m0s
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-proxy
  namespace: kube-system
  labels: {addonmanager.kubernetes.io/mode: Reconcile, kubernetes.io/cluster-service: "true"}
spec:
  selector:
    matchLabels: {k8s-app: kube-proxy, component: kube-proxy, tier: node}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 50%}}
  template:
    metadata:
      labels: {k8s-app: kube-proxy, component: kube-proxy, tier: node}
    spec:
      hostNetwork: true
      serviceAccountName: kube-proxy
      tolerations: [{operator: Exists}]
      containers:
      - name: kube-proxy
        image: KUBE_PROXY_IMAGE
        securityContext: {privileged: true}
        command:
        - kube-proxy
        - --config=/var/lib/kube-proxy/config.yaml
        volumeMounts:
        - {name: kubeconfig, mountPath: /var/lib/kubelet/kubeconfig, subPath: kubeconfig}
        - {name: config, mountPath: /var/lib/kube-proxy/config.yaml, subPath: config.yaml}
      volumes:
      - {name: kubeconfig, configMap: {name: node-kubeconfig}}
      - {name: config, configMap: {name: kube-proxy-config}}
