{{- /* Each is made once. An upgrade reads it back from the cluster. */}}
{{- $wanted := dict }}
{{- if not .Values.capture.tokenSecret }}{{ $_ := set $wanted "token" (list "token") }}{{ end }}
{{- if and (eq .Values.inference "kserve") (not .Values.kserve.tokenSecret) }}{{ $_ := set $wanted "inference-token" (list "token") }}{{ end }}
{{- if eq .Values.store.mode "trial" }}{{ $_ := set $wanted "store-keys" (list "accessKey" "secretKey") }}{{ end }}
{{- if and (.Values.console).enabled (not .Values.console.passwordSecret) }}{{ $_ := set $wanted "console" (list "password") }}{{ end }}
{{- range $name, $keys := $wanted }}
{{- $held := (lookup "v1" "Secret" $.Release.Namespace (include "linewatch.name" (list $ $name))).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata: {{- include "linewatch.metadata" (list $ $name) | nindent 2 }}
type: Opaque
data:
  {{- range $keys }}
  {{ . }}: {{ get $held . | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
{{- end }}
