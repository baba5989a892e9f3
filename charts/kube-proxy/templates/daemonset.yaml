{{- $v := .Values }}
{{- $selector := $v.selectorLabels | default (dict "k8s-app" "kube-proxy") }}
{{- $annotations := deepCopy $v.podAnnotations }}
{{- $checksum := include "kube-proxy.files" . | sha256sum }}
{{- if ne $checksum $v.adoptedChecksum }}
{{- $_ := set $annotations "checksum/files" $checksum }}
{{- end -}}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "kube-proxy.metadata" (list . "DaemonSet" $v.name $selector) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- toYaml $selector | nindent 6 }}
  {{- with $v.updateStrategy }}
  updateStrategy:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $v.extraDaemonSetSpec }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  template:
    metadata:
      labels:
        {{- merge dict $selector $v.podLabels | toYaml | nindent 8 }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      {{- $nodeSelector := merge dict $v.nodeSelector (ternary (dict "kubernetes.io/os" "linux") dict $v.linuxOnly) }}
      {{- $pod := merge (dict "nodeSelector" $nodeSelector "serviceAccountName" $v.serviceAccount.name) (pick $v "affinity" "tolerations" "priorityClassName" "volumes") }}
      {{- range $field, $value := $pod }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with $v.extraPodSpec }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      hostNetwork: true
      containers:
      - name: {{ $v.containerName | quote }}
        {{- $securityContext := merge dict $v.securityContext (ternary (dict "privileged" true) dict $v.privileged) }}
        {{- $container := merge (dict "args" $v.extraArgs "securityContext" $securityContext) (pick $v "command" "env" "resources" "volumeMounts") }}
        {{- range $field, $value := $container }}
        {{- if $value }}
        {{- dict $field $value | toYaml | nindent 8 }}
        {{- end }}
        {{- end }}
        {{- with $v.extraContainerSpec }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        image: {{ include "kube-proxy.image" . | quote }}
        imagePullPolicy: {{ $v.image.pullPolicy }}
      {{- with $v.sidecars }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
