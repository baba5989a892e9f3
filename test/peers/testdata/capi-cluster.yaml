apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: new}
spec:
  infrastructureRef: {apiGroup: infrastructure.lab.test, kind: LabCluster, name: new}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: new}
---
apiVersion: infrastructure.lab.test/v1
kind: LabCluster
metadata: {name: new}
spec: {}
---
apiVersion: infrastructure.lab.test/v1
kind: LabMachineTemplate
metadata: {name: new}
spec: {template: {spec: {}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlane
metadata: {name: new}
spec:
  version: v1.34.3
  machineTemplate:
    spec:
      infrastructureRef: {apiGroup: infrastructure.lab.test, kind: LabMachineTemplate, name: new}
  kubeadmConfigSpec:
    initConfiguration:
      localAPIEndpoint: {advertiseAddress: 192.0.2.1}
      nodeRegistration: {name: node, criSocket: "unix:///run/none.sock"}
    files:
    - path: /etc/provider.yaml
      content: |
        ---
        apiVersion: kubeproxy.config.k8s.io/v1alpha1
        kind: KubeProxyConfiguration
        conntrack: {min: 7}
    preKubeadmCommands:
    - cat /etc/provider.yaml >> /run/kubeadm/kubeadm.yaml
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta2
kind: KubeadmConfigTemplate
metadata: {name: workers}
