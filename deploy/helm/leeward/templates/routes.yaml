{{- $gateway := .Values.gateway }}
{{- $servers := (include "leeward.servers" . | fromJson).all }}
{{- if $gateway.enabled }}
{{- range $servers }}
{{- $tier := dict "root" $ "id" .id "server" .name "role" "server" }}
{{- $backend := printf "%s%s" .id (.relays.enabled | ternary "-relay" "") }}
{{- $headers := list }}
{{- range .worlds }}
  {{- $headers = append $headers (dict "type" "Exact" "value" .name) }}
{{- end }}
{{- range .prefixes }}
  {{- $headers = append $headers (dict "type" "RegularExpression" "value" (printf "^%s.*$" (regexQuoteMeta .))) }}
{{- end }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata:
  {{- include "leeward.metadata" $tier | nindent 2 }}
  {{- with $gateway.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs: {{- toYaml $gateway.parentRefs | nindent 4 }}
  {{- with $gateway.hostnames }}
  hostnames: {{- toYaml . | nindent 4 }}
  {{- end }}
  rules:
    {{- /* Older releases of the API allow eight matches in a rule. */}}
    {{- range chunk 8 $headers }}
    - matches:
        {{- range . }}
        - headers: [{name: leeward-world, type: {{ .type }}, value: {{ quote .value }}}]
        {{- end }}
      backendRefs: [{name: {{ $backend }}, port: 50051}]
    {{- end }}
    {{- if or (eq .name $gateway.defaultServer) (eq (len $servers) 1) }}
    # Any route's match of a header goes before this.
    - backendRefs: [{name: {{ $backend }}, port: 50051}]
    {{- end }}
{{- if $.Values.tls.secret }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {{- include "leeward.metadata" $tier | nindent 2 }}
spec:
  targetRefs: [{group: "", kind: Service, name: {{ $backend }}}]
  validation:
    hostname: {{ quote $.Values.tls.name }}
    {{- with $gateway.caConfigMap }}
    caCertificateRefs: [{group: "", kind: ConfigMap, name: {{ quote . }}}]
    {{- else }}
    wellKnownCACertificates: System
    {{- end }}
{{- end }}
{{- end }}
{{- end }}
