{{- with and (.Values.console).enabled .Values.console.ingress.host .Values.console.ingress }}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "linewatch.metadata" (list $ "console") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  tls:
    - hosts: [{{ quote .host }}]
      {{- with .tlsSecret }}
      secretName: {{ quote . }}
      {{- end }}
  rules:
    - host: {{ quote .host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "linewatch.name" (list $ "console") }}, port: {name: pages}}
{{- end }}
