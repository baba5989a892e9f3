apiVersion: infrastructure.lab.test/v1
kind: LabClusterTemplate
metadata: {name: class}
spec: {template: {spec: {}}}
---
apiVersion: infrastructure.lab.test/v1
kind: LabMachineTemplate
metadata: {name: class}
spec: {template: {spec: {}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta2
kind: KubeadmControlPlaneTemplate
metadata: {name: class}
spec:
  template:
    spec:
      kubeadmConfigSpec:
        initConfiguration:
          localAPIEndpoint: {advertiseAddress: 192.0.2.1}
          nodeRegistration: {name: node, criSocket: "unix:///run/none.sock"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: class}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.lab.test/v1, kind: LabClusterTemplate, name: class}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, name: class}
    machineInfrastructure:
      templateRef: {apiVersion: infrastructure.lab.test/v1, kind: LabMachineTemplate, name: class}
  patches:
  - name: provider
    definitions:
    - selector:
        apiVersion: controlplane.cluster.x-k8s.io/v1beta2
        kind: KubeadmControlPlaneTemplate
        matchResources: {controlPlane: true}
      jsonPatches:
      # Each of these replaces a list that kubetend writes into.
      - op: add
        path: /spec/template/spec/kubeadmConfigSpec/files
        value:
        - path: /etc/provider.yaml
          content: |
            ---
            apiVersion: kubeproxy.config.k8s.io/v1alpha1
            kind: KubeProxyConfiguration
            conntrack: {min: 7}
      - op: add
        path: /spec/template/spec/kubeadmConfigSpec/preKubeadmCommands
        value: ["cat /etc/provider.yaml >> /run/kubeadm/kubeadm.yaml"]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: new}
spec:
  topology:
    classRef: {name: class}
    version: v1.34.3
    controlPlane: {replicas: 1}
