{{- /* Refuses values that the schema allows, but that cannot work or are unsafe. */}}
{{- $servers := (include "leeward.servers" . | fromJson).all }}
{{- $access := .Values.access }}
{{- $tls := .Values.tls }}
{{- $gateway := .Values.gateway }}

{{- if not (regexMatch "^[a-z][-a-z0-9]*$" .Release.Name) }}
  {{- fail "the release's name begins those of Services; start it with a letter, and use no dots" }}
{{- end }}

{{- if and $access.insecure $access.publicKeys }}
  {{- fail "access.insecure would ignore access.publicKeys; remove one" }}
{{- end }}
{{- if not (or $access.insecure $access.publicKeys $access.keysSecret) }}
  {{- fail "there are no keys; set access.keysSecret or access.publicKeys, or access.insecure" }}
{{- end }}
{{- range $kid, $key := $access.publicKeys }}
  {{- if or (contains "PRIVATE KEY" $key) (not (contains "BEGIN PUBLIC KEY" $key)) }}
    {{- fail (printf "access.publicKeys.%s must be a public key as PEM, with no private key" $kid) }}
  {{- end }}
{{- end }}

{{- if and (not $tls.secret) (or $tls.name $tls.privateCa $tls.mutual) }}
  {{- fail "tls.name, tls.privateCa and tls.mutual need tls.secret" }}
{{- end }}
{{- if and $tls.mutual (not $tls.privateCa) }}
  {{- fail "tls.mutual needs tls.privateCa, and ca.crt in the Secret" }}
{{- end }}

{{- $names := list }}
{{- $ids := list (printf "%s-metrics" (include "leeward.name" .)) }}
{{- $worlds := dict }}
{{- range $server := $servers }}
  {{- $names = append $names .name }}
  {{- range $id := list .id (printf "%s-relay" .id) }}
    {{- if has $id $ids }}
      {{- fail (printf "server %s: the name %s is taken; rename the server" $server.name $id) }}
    {{- end }}
    {{- $ids = append $ids $id }}
  {{- end }}
  {{- /* A StatefulSet adds 11 characters to its name, in a label of at most 63. */}}
  {{- if gt (len .id) 52 }}
    {{- fail (printf "%s has over 52 characters; shorten the release's name or the server's" .id) }}
  {{- end }}

  {{- range .worlds }}
    {{- if hasKey $worlds .name }}
      {{- fail (printf "world %s is listed twice; a world runs on one server" .name) }}
    {{- end }}
    {{- $_ := set $worlds .name $server.name }}
    {{- if eq (empty .file) (empty .text) }}
      {{- fail (printf "world %s needs either file or text" .name) }}
    {{- end }}
    {{- if and .file (or (not (isAbs .file)) (hasPrefix "/assets/" .file)) (not $server.assets) }}
      {{- fail (printf "world %s: its file is in the assets, but server %s has none" .name $server.name) }}
    {{- end }}
    {{- $named := (fromYaml (.text | default "{}")).name | default .name | toString }}
    {{- if ne $named .name }}
      {{- fail (printf "world %s: its text names it %s; remove that name" .name $named) }}
    {{- end }}
  {{- end }}

  {{- $tiers := list $server }}
  {{- if .relays.enabled }}
    {{- $tiers = append $tiers .relays }}
    {{- if gt (int .relays.minReplicas) (int .relays.maxReplicas) }}
      {{- fail (printf "server %s: relays.minReplicas is over relays.maxReplicas" .name) }}
    {{- end }}
    {{- if not (or $access.insecure .relays.tokenSecret) }}
      {{- fail (printf "server %s has keys, so its relays need relays.tokenSecret" .name) }}
    {{- end }}
    {{- if and $tls.secret (not $tls.name) }}
      {{- fail "relays check their server's certificate; set tls.name to a name in it" }}
    {{- end }}
    {{- if not (dig "resources" "requests" "cpu" "" .relays) }}
      {{- fail (printf "server %s: relays scale by their CPU request; set relays.resources.requests.cpu" .name) }}
    {{- end }}
  {{- end }}
  {{- range $tiers }}
    {{- range $flag, $_ := .flags }}
      {{- if regexMatch "^(listen|metrics|drain-s|keys|insecure|tls-.*|upstream.*|world|assets|state|cache|device)$" $flag }}
        {{- fail (printf "server %s: the chart sets --%s; remove it from flags" $server.name $flag) }}
      {{- end }}
    {{- end }}
    {{- range $name, $_ := .env }}
      {{- if hasPrefix "LEEWARD_" $name }}
        {{- fail (printf "server %s: %s stands for a flag; move it from env to flags" $server.name $name) }}
      {{- end }}
    {{- end }}
    {{- if and (ne .service.type "ClusterIP") (or $access.insecure (not $tls.secret)) }}
      {{- fail (printf "server %s: a %s Service needs keys and tls.secret" $server.name .service.type) }}
    {{- end }}
  {{- end }}
{{- end }}

{{- if $gateway.enabled }}
  {{- if $access.insecure }}
    {{- fail "a gateway with access.insecure would let anyone delete worlds; give it keys" }}
  {{- end }}
  {{- if not $gateway.parentRefs }}
    {{- fail "gateway.parentRefs must name a Gateway" }}
  {{- end }}
  {{- if and $gateway.defaultServer (not (has $gateway.defaultServer $names)) }}
    {{- fail (printf "gateway.defaultServer must be one of: %s" (join ", " $names)) }}
  {{- end }}
  {{- if and $tls.secret (not $tls.name) }}
    {{- fail "the gateway checks the pods' certificate; set tls.name to a name in it" }}
  {{- end }}
  {{- if ne (empty $gateway.caConfigMap) (not $tls.privateCa) }}
    {{- fail "with a gateway, tls.privateCa and gateway.caConfigMap need each other" }}
  {{- end }}
  {{- /* Where two routes match, a gateway takes the older one. So no two may. */}}
  {{- range $server := $servers }}
    {{- if not (or .worlds .prefixes (eq .name $gateway.defaultServer) (eq (len $servers) 1)) }}
      {{- fail (printf "no route leads to server %s; give it worlds or prefixes" .name) }}
    {{- end }}
    {{- range $other := $servers }}
      {{- $taken := $other.prefixes }}
      {{- range $other.worlds }}{{ $taken = append $taken .name }}{{ end }}
      {{- range $prefix := $server.prefixes }}
        {{- range $taken }}
          {{- if and (ne $server.name $other.name) (hasPrefix $prefix .) }}
            {{- fail (printf "prefix %s of server %s also matches %s of server %s" $prefix $server.name . $other.name) }}
          {{- end }}
        {{- end }}
      {{- end }}
    {{- end }}
  {{- end }}
{{- end }}
