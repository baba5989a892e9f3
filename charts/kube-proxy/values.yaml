# The defaults give kubeadm's layout. `kubetend adopt kube-proxy` writes the values for a running one.

# Required: the URL at which nodes reach the API server. The Service address will not do, as it needs kube-proxy.
apiServer: ""

image:
  repository: registry.k8s.io/kube-proxy
  # Empty follows the cluster's version, unless there is a digest.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent

# Fields of KubeProxyConfiguration, laid over configFile.text. For example:
#   clusterCIDR: 10.244.0.0/16
#   metricsBindAddress: 0.0.0.0:10249
config: {}

# While config is empty, the text is stored byte for byte.
configFile:
  configMap: kube-proxy
  key: config.conf
  text: |
    apiVersion: kubeproxy.config.k8s.io/v1alpha1
    kind: KubeProxyConfiguration
    clientConnection:
      kubeconfig: /var/lib/kube-proxy/kubeconfig.conf

# ${API_SERVER} stands for apiServer. An empty configMap leaves the file out.
kubeconfigFile:
  configMap: kube-proxy
  key: kubeconfig.conf
  text: |
    apiVersion: v1
    kind: Config
    clusters:
    - name: default
      cluster:
        certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
        server: ${API_SERVER}
    contexts:
    - name: default
      context:
        cluster: default
        namespace: default
        user: default
    current-context: default
    users:
    - name: default
      user:
        tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token

# Further files, as {CONFIGMAP: {KEY: TEXT}}.
extraFiles: {}

# A checksum of the files in the pod template restarts the pods when a file changes.
# It is left out while it equals this one, so that taking over restarts nothing.
adoptedChecksum: ""

name: kube-proxy
containerName: kube-proxy
# Empty means k8s-app: kube-proxy. A DaemonSet's selector cannot change.
selectorLabels: {}

serviceAccount:
  create: true
  name: kube-proxy
rbac:
  create: true
  bindingName: kubeadm:node-proxier
  clusterRole: system:node-proxier
  # Lets kubeadm join read the configuration with a bootstrap token.
  kubeadmJoin: true

command:
- /usr/local/bin/kube-proxy
- --config=/var/lib/kube-proxy/config.conf
- --hostname-override=$(NODE_NAME)
# Beside --config, kube-proxy ignores most flags: use config for those.
extraArgs: []
env:
- name: NODE_NAME
  valueFrom: {fieldRef: {fieldPath: spec.nodeName}}
resources: {}
privileged: true
securityContext: {}

volumeMounts:
- {name: kube-proxy, mountPath: /var/lib/kube-proxy}
- {name: xtables-lock, mountPath: /run/xtables.lock}
- {name: lib-modules, mountPath: /lib/modules, readOnly: true}
volumes:
- {name: kube-proxy, configMap: {name: kube-proxy}}
- {name: xtables-lock, hostPath: {path: /run/xtables.lock, type: FileOrCreate}}
- {name: lib-modules, hostPath: {path: /lib/modules}}

# Adds kubernetes.io/os: linux to nodeSelector.
linuxOnly: true
nodeSelector: {}
affinity: {}
tolerations:
- operator: Exists
priorityClassName: system-node-critical
# Empty replaces one pod at a time.
updateStrategy: {}
podLabels: {}
podAnnotations: {}
# Further containers, after kube-proxy's.
sidecars: []

# Any other field of the DaemonSet's spec, the pod's spec and the container.
extraDaemonSetSpec: {}
extraPodSpec: {}
extraContainerSpec: {}

# Labels and annotations of the chart's objects, as {KIND/NAME: {labels: {}, annotations: {}}}.
objectMetadata: {}
