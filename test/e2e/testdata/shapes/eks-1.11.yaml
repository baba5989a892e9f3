# Flags inside a shell string, with redirections. The API server is named only by --master.
apiVersion: v1
kind: ConfigMap
metadata:
  name: kube-proxy
  namespace: kube-system
data:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: default
    contexts: [{name: default, context: {cluster: default, user: default}}]
    clusters:
    - name: default
      cluster: {certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt}
    users: [{name: default, user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-proxy
  namespace: kube-system
  labels: {eks.amazonaws.com/component: kube-proxy, k8s-app: kube-proxy}
spec:
  selector:
    matchLabels: {k8s-app: kube-proxy}
  updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}
  template:
    metadata:
      labels: {k8s-app: kube-proxy}
    spec:
      hostNetwork: true
      serviceAccountName: kube-proxy
      tolerations: [{operator: Exists}]
      containers:
      - name: kube-proxy
        image: KUBE_PROXY_IMAGE
        securityContext: {privileged: true}
        command:
        - /bin/sh
        - -c
        - kube-proxy --oom-score-adj=-998 --master=https://198.18.0.1:6443 --kubeconfig=/var/lib/kube-proxy/kubeconfig --proxy-mode=iptables --conntrack-max-per-core=0 --iptables-sync-period 45s --v=2 1>>/var/log/kube-proxy.log 2>&1
        volumeMounts:
        - {name: varlog, mountPath: /var/log}
        - {name: kubeconfig, mountPath: /var/lib/kube-proxy/}
      volumes:
      - {name: varlog, hostPath: {path: /var/log}}
      - {name: kubeconfig, configMap: {name: kube-proxy}}
