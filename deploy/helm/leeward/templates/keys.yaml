{{- with .Values.access.publicKeys }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "leeward.keysSecret" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "leeward.labels" $ | nindent 4 }}
data:
  {{- range $kid, $key := . }}
  {{ printf "%s.pem" $kid | quote }}: {{ b64enc $key }}
  {{- end }}
{{- end }}
