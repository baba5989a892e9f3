# What Talos makes of a KubeProxyConfig document: a ConfigMap named by its hash.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kubeconfig-in-cluster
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
  name: kube-proxy-config-5d41402abc4b2a76
  namespace: kube-system
data:
  config.conf: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    clientConnection:
      kubeconfig: /etc/kubernetes/kubeconfig
    clusterCIDR: 10.244.0.0/16
    conntrack:
      maxPerCore: 0
    mode: nftables
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-proxy
  namespace: kube-system
  labels: {k8s-app: kube-proxy, tier: node}
spec:
  selector:
    matchLabels: {k8s-app: kube-proxy, tier: node}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
  template:
    metadata:
      labels: {k8s-app: kube-proxy, tier: node}
    spec:
      hostNetwork: true
      serviceAccountName: kube-proxy
      tolerations: [{operator: Exists}]
      containers:
      - name: kube-proxy
        image: KUBE_PROXY_IMAGE
        securityContext: {privileged: true}
        command:
        - /usr/local/bin/kube-proxy
        - --config=/var/lib/kube-proxy/config.conf
        - --hostname-override=$(NODE_NAME)
        env:
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        volumeMounts:
        - {name: kubeconfig, mountPath: /etc/kubernetes, readOnly: true}
        - {name: config, mountPath: /var/lib/kube-proxy}
      volumes:
      - {name: kubeconfig, configMap: {name: kubeconfig-in-cluster}}
      - {name: config, configMap: {name: kube-proxy-config-5d41402abc4b2a76}}
