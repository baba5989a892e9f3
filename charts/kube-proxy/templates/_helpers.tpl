{{/* The metadata of one object. Takes (list $ KIND NAME LABELS). */}}
{{- define "kube-proxy.metadata" -}}
{{- $root := index . 0 }}{{ $kind := index . 1 }}{{ $name := index . 2 -}}
{{- $extra := get $root.Values.objectMetadata (printf "%s/%s" $kind $name) | default dict -}}
name: {{ $name | quote }}
{{- if ne $kind "ClusterRoleBinding" }}
namespace: {{ $root.Release.Namespace }}
{{- end }}
labels:
  {{- merge (dict "app.kubernetes.io/managed-by" $root.Release.Service) ($extra.labels | default dict) (index . 3) | toYaml | nindent 2 }}
{{- with $extra.annotations }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "kube-proxy.image" -}}
{{- $image := .Values.image -}}
{{- /* A vendor's suffix, as in v1.34.3-eks-113cf36, is no upstream tag. */ -}}
{{- $tag := $image.tag | default (ternary (regexFind `^v\d+\.\d+\.\d+` .Capabilities.KubeVersion.Version) "" (empty $image.digest)) -}}
{{ $image.repository }}{{ with $tag }}:{{ . }}{{ end }}{{ with $image.digest }}@{{ . }}{{ end }}
{{- end }}

{{/* Every file, as JSON: {CONFIGMAP: {KEY: TEXT}}. */}}
{{- define "kube-proxy.files" -}}
{{- $files := deepCopy .Values.extraFiles -}}
{{- $config := .Values.configFile.text -}}
{{- if .Values.config -}}
  {{- $fields := fromYaml $config -}}
  {{- with $fields.Error }}{{ fail (printf "configFile.text is not YAML: %s" .) }}{{ end -}}
  {{- $config = mergeOverwrite $fields .Values.config | toYaml | printf "%s\n" -}}
{{- end -}}
{{- $files = mergeOverwrite $files (dict .Values.configFile.configMap (dict .Values.configFile.key $config)) -}}
{{- with .Values.kubeconfigFile -}}
  {{- if .configMap -}}
    {{- $text := .text -}}
    {{- if contains "${API_SERVER}" $text -}}
      {{- $text = replace "${API_SERVER}" (required "set apiServer to the URL at which nodes reach the API server" $.Values.apiServer) $text -}}
    {{- end -}}
    {{- $files = mergeOverwrite $files (dict .configMap (dict .key $text)) -}}
  {{- end -}}
{{- end -}}
{{- toJson $files -}}
{{- end }}
