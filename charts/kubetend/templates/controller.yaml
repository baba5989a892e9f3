{{- /* Helm and kubetend install both render this file, so it keeps to text/template and toJson. */ -}}
{{- define "kubetend.labels" }}{app.kubernetes.io/name: kubetend}{{ end }}
{{- define "kubetend.subjects" }}[{kind: ServiceAccount, name: kubetend, namespace: kubetend-system}]{{ end }}
{{- if ne .Release.Namespace "kubetend-system" }}
---
# It also holds the journal, and so the original values. Without the label, it outlasts an uninstall.
apiVersion: v1
kind: Namespace
metadata:
  name: kubetend-system
  labels: {pod-security.kubernetes.io/enforce: privileged} # for the host's network
  annotations:
    helm.sh/resource-policy: keep
    kustomize.toolkit.fluxcd.io/prune: disabled
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubetend
  namespace: kubetend-system
  labels: {{ template "kubetend.labels" }}
{{- with .Values.serviceAccountAnnotations }}
  annotations: {{ toJson . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubetend
  labels: {{ template "kubetend.labels" }}
rules:
- {apiGroups: [kubetend.dev], resources: [coreaddons], resourceNames: [default], verbs: [get, list, watch, patch]}
- {apiGroups: [kubetend.dev], resources: [coreaddons/status], resourceNames: [default], verbs: [patch]}
- {apiGroups: [""], resources: [nodes], verbs: [get, list, watch]}
{{- if .Values.nodeProxy }}
- {apiGroups: [""], resources: [nodes/proxy], verbs: [get]}
{{- end }}
- {apiGroups: [monitoring.coreos.com], resources: [podmonitors, servicemonitors], verbs: [list]}
- {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list]}
- {apiGroups: [crd.k8s.amazonaws.com], resources: [eniconfigs], verbs: [get, list, create, update, delete]}
# What else uses an add-on's objects, before one is removed or reinstalled.
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [get, list]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [rolebindings], verbs: [list]}
- {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [list]}
- {apiGroups: [policy], resources: [podsecuritypolicies], verbs: [list]}
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
# Reinstalling. The API server lets it grant only what it holds itself, or may bind.
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles, clusterrolebindings], verbs: [create]}
- apiGroups: [rbac.authorization.k8s.io]
  resources: [clusterroles, clusterrolebindings]
  resourceNames: ["system:coredns", "kubeadm:node-proxier", "eks:kube-proxy", kubetend-metrics-proxy, kubetend-metrics-reader]
  verbs: [update, delete]
- {apiGroups: [rbac.authorization.k8s.io], resources: [clusterroles], resourceNames: ["system:node-proxier", "system:coredns"], verbs: [bind]}
- {apiGroups: [""], resources: [endpoints, services, pods, namespaces], verbs: [list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
# What it grants for authenticated metrics.
- {apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create]}
- {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
- {nonResourceURLs: [/metrics], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubetend
  labels: {{ template "kubetend.labels" }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubetend}
subjects: {{ template "kubetend.subjects" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubetend
  namespace: kube-system
  labels: {{ template "kubetend.labels" }}
rules:
- {apiGroups: [apps], resources: [daemonsets, deployments], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [apps], resources: [controllerrevisions, replicasets], verbs: [list, delete]}
- {apiGroups: [apps], resources: [statefulsets], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs], verbs: [list]}
- {apiGroups: [""], resources: [pods], verbs: [get, create, patch, delete]}
- {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
- {apiGroups: [""], resources: [pods/log, pods/proxy], verbs: [get]}
- {apiGroups: [""], resources: [services, serviceaccounts], verbs: [get, list, create, update, delete]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, list, watch, create, update, delete]}
- {apiGroups: [monitoring.coreos.com], resources: [podmonitors, servicemonitors], verbs: [get, create, update, delete]}
- {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [kubetend-metrics-reader], verbs: [create]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [get, list, create]}
- {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], resourceNames: [kube-proxy], verbs: [update, delete]}
# Candidates and rehearsals are named by their content, so these verbs can have no list of names.
- {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch, create, delete]}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [update]
  resourceNames:
  - kube-proxy
  - kube-proxy-config
  - kubetend-kube-proxy-config
  - coredns
  - coredns-custom
  - coredns-autoscaler
  - dns-autoscaler
  - kube-dns-autoscaler
  - node-local-dns
  - nodelocaldns
  - kubeadm-config
{{- if .Values.awsAuth }}
  - aws-auth
{{- end }}
{{- range .Values.configMaps }}
  - {{ toJson . }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubetend
  namespace: kubetend-system
  labels: {{ template "kubetend.labels" }}
rules:
- {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update, delete]}
- {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update, delete]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, create, update]}
- {apiGroups: ["", events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: kubetend
  namespace: default
  labels: {{ template "kubetend.labels" }}
rules:
- {apiGroups: [""], resources: [services], resourceNames: [kubernetes], verbs: [get]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], resourceNames: [kubernetes], verbs: [get]}
# The events of an object without a namespace go here.
- {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
{{- define "kubetend.binding" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: kubetend
  namespace: {{ . }}
  labels: {{ template "kubetend.labels" }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubetend}
subjects: {{ template "kubetend.subjects" }}
{{- end }}
{{- template "kubetend.binding" "kube-system" }}
{{- template "kubetend.binding" "kubetend-system" }}
{{- template "kubetend.binding" "default" }}
{{- if and (not .Values.awsAuth) (.Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy") }}
---
# RBAC cannot take one name out of create and delete.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: kubetend-spares-aws-auth
  labels: {{ template "kubetend.labels" }}
spec:
  matchConstraints:
    resourceRules:
    - {apiGroups: [""], apiVersions: [v1], resources: [configmaps], resourceNames: [aws-auth], operations: [CREATE, DELETE]}
  matchConditions:
  - name: by-the-controller
    expression: request.userInfo.username == 'system:serviceaccount:kubetend-system:kubetend'
  validations:
  - expression: "false"
    message: the controller has no rights over aws-auth; kubetend install --aws-auth gives them
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: kubetend-spares-aws-auth
  labels: {{ template "kubetend.labels" }}
spec:
  policyName: kubetend-spares-aws-auth
  validationActions: [Deny]
{{- end }}
---
# GKE admits a critical pod only where a quota names its priority class. This one has no limits, so it can refuse no pod.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: kubetend
  namespace: kubetend-system
  labels: {{ template "kubetend.labels" }}
spec:
  scopeSelector:
    matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: kubetend
  namespace: kubetend-system
  labels: {{ template "kubetend.labels" }}
spec:
  replicas: {{ .Values.replicas }}
  # Two pods cannot share a node's ports.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ template "kubetend.labels" }}
  template:
    metadata:
      labels: {{ template "kubetend.labels" }}
    spec:
      serviceAccountName: kubetend
      priorityClassName: system-cluster-critical
      # It must work while kube-proxy, CoreDNS and the CNI do not.
      hostNetwork: true
      dnsPolicy: Default
      nodeSelector: {kubernetes.io/os: linux}
      tolerations:
      - {key: CriticalAddonsOnly, operator: Exists}
      - {key: node-role.kubernetes.io/control-plane, operator: Exists}
      - {key: node-role.kubernetes.io/master, operator: Exists}
      - {key: node.kubernetes.io/not-ready, operator: Exists}
      - {key: node.kubernetes.io/network-unavailable, operator: Exists}
      - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
      - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
{{- range .Values.tolerations }}
      - {{ toJson . }}
{{- end }}
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference:
              matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: controller
        image: {{ toJson (or .Values.image (printf "kubetend:%s" .Chart.AppVersion)) }}
        args:
        - controller
{{- with .Values.apiServer }}
        - {{ toJson (printf "--api-server=%s" .) }}
{{- end }}
{{- range .Values.args }}
        - {{ toJson . }}
{{- end }}
        env:
        - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
        - {name: NODE_IP, valueFrom: {fieldRef: {fieldPath: status.hostIP}}}
        - {name: XDG_STATE_HOME, value: /var/lib/kubetend}
        # On the host's network it would otherwise pick up the node's own role.
        - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
        ports:
        - {name: metrics, containerPort: 19249}
        livenessProbe:
          httpGet: {host: 127.0.0.1, port: 19256, path: /healthz}
          initialDelaySeconds: 30
          timeoutSeconds: 10
          failureThreshold: 6
        readinessProbe:
          httpGet: {host: 127.0.0.1, port: 19256, path: /readyz}
          periodSeconds: 3
        resources:
          requests: {cpu: 10m, memory: 64Mi}
        securityContext:
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
        volumeMounts:
        - {name: api-servers, mountPath: /var/run/kubetend, readOnly: true}
        - {name: state, mountPath: /var/lib/kubetend}
      volumes:
      - {name: api-servers, configMap: {name: kubetend-api-servers, optional: true}}
      - {name: state, emptyDir: {sizeLimit: 32Mi}}
