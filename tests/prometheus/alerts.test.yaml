# For `promtool test rules`.
rule_files: [../../charts/gatec/files/alerts.yaml]
tests:
  - name: a busy, healthy fleet raises nothing
    interval: 1m
    input_series:
      - {series: gatec_store_bytes, values: 1+1x120}
      - {series: 'gatec_contradictions_total{outcome="block"}', values: 0+2x120}
      - {series: gatec_store_failures_total, values: 0x100 1x20}
      - {series: gatec_stale_seconds, values: 30x120}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 2h, exp_samples: []}
  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: gatec_store_failures_total, values: 0+1x30}
      - {series: gatec_events_lost_total, values: 0x25 3x5}
      - {series: 'gatec_events_stored_total{type="failure"}', values: 0+1x30}
      - {series: 'gatec_contradictions_total{outcome="block"}', values: 0x25 0+50x5}
      - {series: gatec_deliveries_throttled_total, values: 0+1x30}
      - {series: 'gatec_output_failures_total{output="otlp"}', values: 0+1x30}
      - {series: 'gatec_output_dropped_total{output="otlp"}', values: 0x25 1x5}
      - {series: gatec_stale_seconds, values: 0+60x30}
      - {series: gatec_rollbacks_total, values: 0x25 1x5}
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 30m
        exp_samples: [{labels: "{}", value: 10}]
