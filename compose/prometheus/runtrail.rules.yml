# Prometheus rules for Runtrail, scraped as the job "runtrail". docs/telemetry.md explains them.
# Every Runtrail on one store gives the same fleet figures, so they are joined with max, never with sum.
groups:
  - name: runtrail-fleet
    rules:
      - record: environment:runtrail_runs:10m
        expr: sum by (environment) (max by (environment, status) (runtrail_runs{window="10m"}))
      - record: environment:runtrail_harmful_fallback_runs:10m
        expr: sum by (environment) (max by (environment, impact) (runtrail_fallback_runs{window="10m", accepted="false", impact!="none"}))
      - record: environment:runtrail_harmless_fallback_runs:10m
        expr: max by (environment) (runtrail_fallback_runs{window="10m", accepted="false", impact="none"})
      # The environments whose alerts must not resolve: their runs have dwindled, or the pipeline is down.
      - record: environment:runtrail_unseen:count
        expr: |
          count by (environment) (
            environment:runtrail_runs:10m < sum by (environment) (max by (environment, status) (runtrail_runs{window="24h"})) / 144 / 2
            or ALERTS{alertname=~"PuppetHarm.*Fallbacks"}
              unless on () (runtrail_store_up == 1 and runtrail_queue_up == 1 and runtrail_queue_age_seconds < 30))

      - alert: PuppetHarmfulFallbacks
        expr: |
          environment:runtrail_harmful_fallback_runs:10m / environment:runtrail_runs:10m > 0.05
            and environment:runtrail_harmful_fallback_runs:10m >= 3
          or 0 * max by (environment) (ALERTS{alertname="PuppetHarmfulFallbacks", alertstate="firing"})
            and environment:runtrail_unseen:count
        for: 2m
        labels: {severity: page}
        annotations:
          summary: >-
            {{ if $value }}{{ $value | humanizePercentage }} of the runs in {{ $labels.environment }} fell back, with an impact.
            {{- else }}Too few runs are seen to tell whether {{ $labels.environment }} still falls back.{{ end }}
      - alert: PuppetHarmlessFallbacks
        expr: |
          environment:runtrail_harmless_fallback_runs:10m / environment:runtrail_runs:10m > 0.05
            and environment:runtrail_harmless_fallback_runs:10m >= 3
          or 0 * max by (environment) (ALERTS{alertname="PuppetHarmlessFallbacks", alertstate="firing"})
            and environment:runtrail_unseen:count
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ if $value }}{{ $value | humanizePercentage }} of the runs in {{ $labels.environment }} fell back, with no impact.
            {{- else }}Too few runs are seen to tell whether {{ $labels.environment }} still falls back.{{ end }}

  - name: runtrail-pipeline
    rules:
      - alert: RuntrailDown
        expr: up{job="runtrail"} == 0 or absent(up{job="runtrail"})
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Runtrail does not answer, so nobody is watching Puppet's runs.
      - alert: RuntrailQueueDown
        expr: runtrail_queue_up == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: NATS does not answer, so no run can arrive.
      - alert: RuntrailStoreDown
        expr: runtrail_store_up == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: ClickHouse does not answer, so the fleet's figures are missing.
      - alert: RuntrailBacklog
        expr: runtrail_queue_age_seconds > 60
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Runs have waited in the queue for {{ $value | humanizeDuration }}.
      - alert: RuntrailRunsMissing
        expr: |
          sum(max by (environment, status) (runtrail_runs{window="1h"}))
            < (sum(max by (environment, status) (runtrail_runs{window="24h"})) / 24 / 2 >= 5)
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The last hour brought {{ $value }} runs, which is under half of what is usual.
      # The rule above goes quiet once the outage is most of its day. This one does not.
      - alert: RuntrailNoRuns
        expr: time() - max(runtrail_last_run_timestamp_seconds) > 3 * 3600
        labels: {severity: page}
        annotations:
          summary: The last run began {{ $value | humanizeDuration }} ago.
      - alert: RuntrailRejectingReports
        expr: increase(runtrail_rejected_reports_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Reports are refused as {{ $labels.reason }}. Puppet Server does not send them again.
      - alert: RuntrailMessagesSetAside
        expr: delta(runtrail_queue_set_aside_messages[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: Messages in the queue could not be stored. Runtrail's page /delivery says why.
      - alert: RuntrailShippersInTrouble
        expr: delta(runtrail_shippers_dropped_runs[1h]) > 0 or delta(runtrail_shippers_unsent_files[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: Shippers have lost runs, or cannot send files. Runtrail's page /delivery names them.
      - alert: RuntrailTurningShippersAway
        expr: runtrail_shippers_turned_away == 1
        for: 2m
        labels: {severity: page}
        annotations:
          summary: Shippers cannot connect, since the server may open too few files. Runtrail's page /delivery says what to raise.
      - alert: RuntrailNotificationsFailing
        expr: rate(runtrail_notifications_total{failed="true"}[2m]) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: Runtrail's own alerts do not reach the {{ $labels.receiver }}.
      - alert: RuntrailRulesFileInvalid
        expr: runtrail_rules_file_valid == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The rules file has a mistake. The earlier rules hold, but Runtrail would not start with it.
