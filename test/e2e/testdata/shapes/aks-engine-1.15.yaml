# Flags behind hyperkube, owned by kube-addon-manager. The lab's image has no hyperkube, so a script stands in.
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
  name: hyperkube
  namespace: kube-system
data:
  hyperkube: |
    #!/bin/sh
    exec "$@"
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
        - /hyperkube
        - kube-proxy
        - --kubeconfig=/var/lib/kubelet/kubeconfig
        - --cluster-cidr=10.244.0.0/16
        - --proxy-mode=iptables
        - --conntrack-max-per-core=0
        volumeMounts:
        - {name: kubeconfig, mountPath: /var/lib/kubelet/kubeconfig, subPath: kubeconfig}
        - {name: hyperkube, mountPath: /hyperkube, subPath: hyperkube}
      volumes:
      - {name: kubeconfig, configMap: {name: node-kubeconfig}}
      - {name: hyperkube, configMap: {name: hyperkube, defaultMode: 0755}}
