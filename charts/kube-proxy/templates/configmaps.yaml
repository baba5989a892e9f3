{{- range $name, $data := include "kube-proxy.files" . | fromJson }}
---
apiVersion: v1
kind: ConfigMap
data:
  {{- toYaml $data | nindent 2 }}
metadata:
  {{- include "kube-proxy.metadata" (list $ "ConfigMap" $name (ternary (dict "app" "kube-proxy") dict $.Values.rbac.kubeadmJoin)) | nindent 2 }}
{{- end }}
