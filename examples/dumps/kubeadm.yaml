# A two-node kubeadm cluster, cut down to what kubetend reads. Make a dump of your own with:
#   kubectl -n kube-system get nodes,ds,deploy,pods,cm,svc -o yaml
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: control-1
    labels: {kubernetes.io/os: linux, node-role.kubernetes.io/control-plane: ""}
  spec:
    taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
  status:
    addresses: [{type: InternalIP, address: 192.0.2.10}]
    capacity: {cpu: "4"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3, kernelVersion: 6.8.0, operatingSystem: linux}
- apiVersion: v1
  kind: Node
  metadata:
    name: worker-1
    labels: {kubernetes.io/os: linux}
  status:
    addresses: [{type: InternalIP, address: 192.0.2.11}]
    capacity: {cpu: "8"}
    conditions: [{type: Ready, status: "True"}]
    nodeInfo: {kubeletVersion: v1.34.3, kernelVersion: 6.8.0, operatingSystem: linux}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: kubeadm-config, namespace: kube-system}
  data:
    ClusterConfiguration: |
      apiVersion: kubeadm.k8s.io/v1beta4
      kind: ClusterConfiguration
      kubernetesVersion: v1.34.3
      networking: {dnsDomain: cluster.local, podSubnet: 10.244.0.0/16, serviceSubnet: 10.96.0.0/12}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: kube-proxy, namespace: kube-system, labels: {app: kube-proxy}}
  data:
    config.conf: |-
      apiVersion: kubeproxy.config.k8s.io/v1alpha1
      bindAddress: 0.0.0.0
      clientConnection:
        kubeconfig: /var/lib/kube-proxy/kubeconfig.conf
      clusterCIDR: 10.244.0.0/16
      conntrack:
        maxPerCore: null
        min: null
      healthzBindAddress: ""
      iptables:
        masqueradeAll: false
        syncPeriod: 0s
      ipvs:
        scheduler: ""
        strictARP: false
      kind: KubeProxyConfiguration
      metricsBindAddress: ""
      mode: ""
      nodePortAddresses: null
    kubeconfig.conf: |-
      apiVersion: v1
      kind: Config
      clusters:
      - name: default
        cluster:
          certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
          server: https://192.0.2.10:6443
      users:
      - name: default
        user:
          tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token
      contexts:
      - name: default
        context: {cluster: default, user: default}
      current-context: default
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: kube-proxy, namespace: kube-system, labels: {k8s-app: kube-proxy}}
  spec:
    selector: {matchLabels: {k8s-app: kube-proxy}}
    updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
    template:
      metadata: {labels: {k8s-app: kube-proxy}}
      spec:
        hostNetwork: true
        nodeSelector: {kubernetes.io/os: linux}
        priorityClassName: system-node-critical
        serviceAccountName: kube-proxy
        tolerations: [{operator: Exists}]
        containers:
        - name: kube-proxy
          image: registry.example.test/kube-proxy:v1.34.3
          command: [/usr/local/bin/kube-proxy, --config=/var/lib/kube-proxy/config.conf, --hostname-override=$(NODE_NAME)]
          env:
          - {name: NODE_NAME, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
          securityContext: {privileged: true}
          volumeMounts: [{name: kube-proxy, mountPath: /var/lib/kube-proxy}]
        volumes: [{name: kube-proxy, configMap: {name: kube-proxy, defaultMode: 420}}]
- apiVersion: v1
  kind: Pod
  metadata:
    name: kube-proxy-4x7kq
    namespace: kube-system
    labels: {k8s-app: kube-proxy}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy, controller: true}]
  spec: {nodeName: control-1, containers: [{name: kube-proxy, image: "registry.example.test/kube-proxy:v1.34.3"}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: kube-proxy-t9w2m
    namespace: kube-system
    labels: {k8s-app: kube-proxy}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: kube-proxy, controller: true}]
  spec: {nodeName: worker-1, containers: [{name: kube-proxy, image: "registry.example.test/kube-proxy:v1.34.3"}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: coredns, namespace: kube-system}
  data:
    Corefile: |
      .:53 {
          errors
          health {
             lameduck 5s
          }
          ready
          kubernetes cluster.local in-addr.arpa ip6.arpa {
             pods insecure
             fallthrough in-addr.arpa ip6.arpa
          }
          prometheus :9153
          forward . /etc/resolv.conf
          cache 30
          loop
          reload
          loadbalance
      }
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: coredns, namespace: kube-system, labels: {k8s-app: kube-dns}}
  spec:
    replicas: 2
    selector: {matchLabels: {k8s-app: kube-dns}}
    strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1, maxSurge: 25%}}
    template:
      metadata: {labels: {k8s-app: kube-dns}}
      spec:
        dnsPolicy: Default
        nodeSelector: {kubernetes.io/os: linux}
        priorityClassName: system-cluster-critical
        serviceAccountName: coredns
        tolerations: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]
        containers:
        - name: coredns
          image: registry.example.test/coredns/coredns:v1.12.1
          args: [-conf, /etc/coredns/Corefile]
          ports:
          - {name: dns, containerPort: 53, protocol: UDP}
          - {name: dns-tcp, containerPort: 53, protocol: TCP}
          - {name: metrics, containerPort: 9153, protocol: TCP}
          livenessProbe: {httpGet: {path: /health, port: 8080}}
          readinessProbe: {httpGet: {path: /ready, port: 8181}}
          resources: {limits: {memory: 170Mi}, requests: {cpu: 100m, memory: 70Mi}}
          volumeMounts: [{name: config-volume, mountPath: /etc/coredns, readOnly: true}]
        volumes:
        - {name: config-volume, configMap: {name: coredns, defaultMode: 420, items: [{key: Corefile, path: Corefile}]}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: coredns-66bc5c9577-h8d5n
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-66bc5c9577, controller: true}]
    namespace: kube-system
    labels: {k8s-app: kube-dns}
  spec: {nodeName: control-1, containers: [{name: coredns, image: "registry.example.test/coredns/coredns:v1.12.1"}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Pod
  metadata:
    name: coredns-66bc5c9577-zr4vp
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: coredns-66bc5c9577, controller: true}]
    namespace: kube-system
    labels: {k8s-app: kube-dns}
  spec: {nodeName: worker-1, containers: [{name: coredns, image: "registry.example.test/coredns/coredns:v1.12.1"}]}
  status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
- apiVersion: v1
  kind: Service
  metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}}
  spec:
    clusterIP: 10.96.0.10
    selector: {k8s-app: kube-dns}
    ports:
    - {name: dns, port: 53, protocol: UDP, targetPort: 53}
    - {name: dns-tcp, port: 53, protocol: TCP, targetPort: 53}
    - {name: metrics, port: 9153, protocol: TCP, targetPort: 9153}
