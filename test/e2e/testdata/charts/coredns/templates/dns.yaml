apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ .Values.clusterRole.nameOverride | quote }}
rules:
- {apiGroups: [""], resources: [endpoints, services, pods, namespaces], verbs: [list, watch]}
- {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch]}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Values.fullnameOverride }}
data:
  Corefile: |
    {{- range .Values.servers }}
    {{ (first .zones).zone }}:{{ .port }} {
      {{- range .plugins }}
      {{ .name }} {{ .parameters }}{{ with .configBlock }} {
        {{- nindent 8 . }}
      }{{ end }}
      {{- end }}
    }
    {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Values.service.name }}
  labels: {k8s-app: kube-dns}
spec:
  clusterIP: {{ .Values.service.clusterIP }}
  selector: {{ toJson .Values.service.selector }}
  ports:
  - {name: udp-53, port: 53, protocol: UDP}
  - {name: tcp-53, port: 53, protocol: TCP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Values.deployment.name }}
  labels: {k8s-app: kube-dns}
spec:
  replicas: {{ .Values.replicaCount }}
  selector: {{ toJson .Values.deployment.selector }}
  template:
    metadata:
      labels: {{ merge (dict "k8s-app" "kube-dns") .Values.deployment.selector.matchLabels | toJson }}
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name }}
      dnsPolicy: Default
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      containers:
      - name: coredns
        image: "{{ .Values.image.repository }}:{{ .Values.image.tag }}"
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args: [-conf, /etc/coredns/Corefile]
        resources: {{ toJson .Values.resources }}
        readinessProbe: {httpGet: {path: /ready, port: 8181}, periodSeconds: 1}
        volumeMounts: [{name: config, mountPath: /etc/coredns}]
      volumes: [{name: config, configMap: {name: {{ .Values.fullnameOverride }}}}]
