# Without the Prometheus Operator, spec is a rule file as it stands.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: slipway
spec:
  groups:
    - name: slipway
      rules:
        - alert: SlipwayDown
          expr: up{container="slipway"} == 0
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: The sidecar in {{ $labels.pod }} does not answer.
        - alert: SlipwayRendersFail
          expr: sum(rate(slipway_requests_total{method="generate", outcome="error"}[10m])) / sum(rate(slipway_requests_total{method="generate"}[10m])) > 0.1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Over a tenth of the renders fail. The sidecar's log has each app and error.
        - alert: SlipwayLacksWorkers
          expr: slipway_requests_waiting > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Requests in {{ $labels.pod }} keep waiting for a worker. Add workers or replicas.
        - alert: SlipwaySourceIsSlow
          expr: slipway_requests_downloading > 5
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Apps in {{ $labels.pod }} keep waiting for a chart repository, registry or Git server.
        - alert: SlipwayRendersPassTheDeadline
          expr: max_over_time(slipway_background_renders[30m]) > 0
          labels: {severity: info}
          annotations:
            summary: A render took longer than Argo CD waits. Search the log for "after the deadline".
        - alert: SlipwayLosesWorkers
          expr: increase(slipway_workers_replaced_total[15m]) > 5
          labels: {severity: warning}
          annotations:
            summary: Workers in {{ $labels.pod }} crash, or pass their limit on time or memory.
        - alert: SlipwayCannotFetchCommits
          # A discovery request may fail to fetch with an outdated login, which harms no app by itself.
          expr: >-
            sum by (pod) (rate(slipway_mirror_fetches_total{outcome="error"}[10m])) > 0
            and sum by (pod) (rate(slipway_requests_total{method="generate", outcome="error"}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The mirror in {{ $labels.pod }} keeps failing to fetch commits. The sidecar's log has each app and error.
        - alert: SlipwayCannotUseRedis
          expr: sum by (pod) (rate(slipway_redis_operations_total{outcome="error"}[10m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: Redis is absent, slow or full, so {{ $labels.pod }} has only its own cache.
        - alert: SlipwayRejectsRedisEntries
          expr: sum(increase(slipway_redis_operations_total{outcome="rejected"}[15m])) > 0
          labels: {severity: warning}
          annotations:
            summary: Something else has written to slipway's keys in Redis. The entries were not used.
