apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata: {name: new}
spec:
  infrastructureRef: {apiVersion: infrastructure.lab.test/v1, kind: LabCluster, name: new}
  controlPlaneRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, name: new}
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
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: KubeadmControlPlane
metadata: {name: new}
spec:
  version: v1.34.3
  machineTemplate:
    infrastructureRef: {apiVersion: infrastructure.lab.test/v1, kind: LabMachineTemplate, name: new}
  kubeadmConfigSpec:
    initConfiguration:
      localAPIEndpoint: {advertiseAddress: 192.0.2.1}
      nodeRegistration: {name: node, criSocket: "unix:///run/none.sock"}
    preKubeadmCommands:
    - "printf '\\n---\\napiVersion: kubeproxy.config.k8s.io/v1alpha1\\nkind: KubeProxyConfiguration\\nconntrack: {min: 7}\\n' >> /run/kubeadm/kubeadm.yaml"
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: KubeadmConfigTemplate
metadata: {name: workers}
spec: {template: {spec: {}}}
