groups:
  - name: gatec
    rules:
      - alert: GatecControllerAbsent
        expr: absent(gatec_store_bytes)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: No gatec controller is being scraped
          description: Running agents keep their policy and spool their events, but new ones cannot start.
      - alert: GatecStoreFailing
        expr: sum(rate(gatec_store_failures_total[2m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The collector's database is failing
          description: Agents spool their events meanwhile. The controller's log has the cause.
      - alert: GatecEventsLost
        expr: sum(increase(gatec_events_lost_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Agents have dropped events
          description: "`gatec events --type loss` shows which agents, and why."
      - alert: GatecGateFailing
        expr: sum(increase(gatec_events_stored_total{type="failure"}[10m])) > 5
        labels: {severity: warning}
        annotations:
          summary: Hooks deny calls that they cannot check
          description: "`gatec events --type failure` has the reasons."
      - alert: GatecBlocksSurging
        expr: |
          sum(increase(gatec_contradictions_total{outcome="block"}[10m]))
            > 20 + 5 * 600 * (sum(rate(gatec_contradictions_total{outcome="block"}[1d] offset 10m)) or vector(0))
        labels: {severity: warning}
        annotations:
          summary: Far more calls are blocked than usual
          description: A new commitment may be too wide, or an agent may be stuck. The console ranks the commitments.
      - alert: GatecSenderThrottled
        expr: sum(rate(gatec_deliveries_throttled_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Senders keep being told to wait
          description: One may be flooding, or the database may be too slow. A spool that fills up drops events.
      - alert: GatecOutputFailing
        expr: sum by (output) (rate(gatec_output_failures_total[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.output }} receiver does not take events"
          description: They wait in the store until retention deletes them. The controller's log has the cause.
      - alert: GatecOutputDropping
        expr: sum by (output) (increase(gatec_output_dropped_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.output }} receiver refused events for good"
          description: They were skipped, and are still in the store.
      - alert: GatecPolicyStale
        expr: max(gatec_stale_seconds) > 600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Some pods have long run a stale policy
          description: "`gatec fleet` shows which, and why."
      - alert: GatecRolloutTakenBack
        expr: sum(increase(gatec_rollbacks_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A rollout was taken back
          description: The set's status says why.
