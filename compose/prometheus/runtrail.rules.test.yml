# promtool test rules compose/prometheus/runtrail.rules.test.yml
rule_files: [runtrail.rules.yml]
tests:
  - name: fallbacks page if they had an impact, and warn if not, however many copies of Runtrail are scraped
    interval: 1m
    input_series:
      - {series: 'runtrail_runs{instance="a", environment="pay", status="unchanged", window="10m"}', values: 30x30}
      - {series: 'runtrail_runs{instance="b", environment="pay", status="unchanged", window="10m"}', values: 30x30}
      - {series: 'runtrail_runs{instance="a", environment="pay", status="failed", window="10m"}', values: 10x30}
      - {series: 'runtrail_runs{instance="a", environment="pay", status="failed", window="1h"}', values: 900x30}
      - {series: 'runtrail_fallback_runs{instance="a", environment="pay", impact="churn", accepted="false", window="10m"}', values: 0x4 10x14 0x10}
      - {series: 'runtrail_fallback_runs{instance="b", environment="pay", impact="churn", accepted="false", window="10m"}', values: 0x4 10x14 0x10}
      - {series: 'runtrail_fallback_runs{instance="a", environment="pay", impact="none", accepted="false", window="10m"}', values: 4x30}
      - {series: runtrail_store_up, values: 1x30}
      - {series: runtrail_queue_up, values: 1x30}
      - {series: runtrail_queue_age_seconds, values: 0x30}
    alert_rule_test:
      - {eval_time: 6m, alertname: PuppetHarmfulFallbacks}
      - eval_time: 8m
        alertname: PuppetHarmfulFallbacks
        exp_alerts:
          - exp_labels: {environment: pay, severity: page}
            exp_annotations: {summary: '25% of the runs in pay fell back, with an impact.'}
      - {eval_time: 21m, alertname: PuppetHarmfulFallbacks}
      - eval_time: 21m
        alertname: PuppetHarmlessFallbacks
        exp_alerts:
          - exp_labels: {environment: pay, severity: warning}
            exp_annotations: {summary: '10% of the runs in pay fell back, with no impact.'}

  - name: an alert outlasts an outage of the store and a lack of runs, and resolves on healthy ones
    interval: 1m
    input_series:
      - {series: 'runtrail_runs{environment="pay", status="unchanged", window="10m"}', values: 40x4 stale _x4 0x4 40x5}
      - {series: 'runtrail_runs{environment="pay", status="unchanged", window="24h"}', values: 5760x4 stale _x4 5760x10}
      - {series: 'runtrail_fallback_runs{environment="pay", impact="churn", accepted="false", window="10m"}', values: 10x4 stale _x4 0x10}
      - {series: runtrail_store_up, values: 1x4 0x4 1x10}
      - {series: runtrail_queue_up, values: 1x20}
      - {series: runtrail_queue_age_seconds, values: 0x20}
    alert_rule_test:
      - eval_time: 6m
        alertname: PuppetHarmfulFallbacks
        exp_alerts: &held
          - exp_labels: {environment: pay, severity: page}
            exp_annotations: {summary: Too few runs are seen to tell whether pay still falls back.}
      - {eval_time: 14m, alertname: PuppetHarmfulFallbacks, exp_alerts: *held}
      - {eval_time: 16m, alertname: PuppetHarmfulFallbacks}

  - name: one run in two, and what the site accepts, page nobody
    interval: 1m
    input_series:
      - {series: 'runtrail_runs{environment="lab", status="unchanged", window="10m"}', values: 2x10}
      - {series: 'runtrail_fallback_runs{environment="lab", impact="churn", accepted="false", window="10m"}', values: 1x10}
      - {series: 'runtrail_runs{environment="mail", status="unchanged", window="10m"}', values: 20x10}
      - {series: 'runtrail_fallback_runs{environment="mail", impact="none", accepted="true", window="10m"}', values: 10x10}
      - {series: 'runtrail_fallback_runs{environment="mail", impact="churn", accepted="true", window="10m"}', values: 10x10}
    alert_rule_test:
      - {eval_time: 10m, alertname: PuppetHarmfulFallbacks}
      - {eval_time: 10m, alertname: PuppetHarmlessFallbacks}

  - name: each part of the pipeline is quiet while well, and alerts once it is not
    interval: 1m
    input_series:
      - {series: 'up{job="runtrail"}', values: 1x9 0x10}
      - {series: runtrail_queue_up, values: 1x9 0x10}
      - {series: runtrail_store_up, values: 1x9 0x10}
      - {series: runtrail_queue_age_seconds, values: 0x9 0+60x10}
      - {series: runtrail_queue_set_aside_messages, values: 3x9 4x10}
      - {series: runtrail_shippers_dropped_runs, values: 3x9 4x10}
      - {series: runtrail_shippers_turned_away, values: 0x9 1x10}
      - {series: runtrail_rules_file_valid, values: 1x9 0x10}
      - {series: 'runtrail_rejected_reports_total{reason="too_large"}', values: 2x9 3x10}
      - {series: 'runtrail_notifications_total{receiver="webhook", failed="true"}', values: 1x9 2+2x10}
      - {series: 'runtrail_notifications_total{receiver="alertmanager", failed="false"}', values: 0+2x20}
      - {series: 'runtrail_runs{environment="pay", status="unchanged", window="24h"}', values: 2400x20}
      - {series: 'runtrail_runs{environment="pay", status="unchanged", window="1h"}', values: 100x9 0x10}
    promql_expr_test:
      - {eval_time: 9m, expr: ALERTS}
      - eval_time: 20m
        expr: sum by (alertname, reason, receiver) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{alertname="RuntrailDown"}', value: 1}
          - {labels: '{alertname="RuntrailQueueDown"}', value: 1}
          - {labels: '{alertname="RuntrailStoreDown"}', value: 1}
          - {labels: '{alertname="RuntrailBacklog"}', value: 1}
          - {labels: '{alertname="RuntrailRunsMissing"}', value: 1}
          - {labels: '{alertname="RuntrailMessagesSetAside"}', value: 1}
          - {labels: '{alertname="RuntrailShippersInTrouble"}', value: 1}
          - {labels: '{alertname="RuntrailTurningShippersAway"}', value: 1}
          - {labels: '{alertname="RuntrailRulesFileInvalid"}', value: 1}
          - {labels: '{alertname="RuntrailRejectingReports", reason="too_large"}', value: 1}
          - {labels: '{alertname="RuntrailNotificationsFailing", receiver="webhook"}', value: 1}

  - name: a Runtrail that is not scraped at all, and a fleet that has stopped, are noticed
    interval: 1m
    input_series:
      - {series: runtrail_last_run_timestamp_seconds, values: 0x200}
    alert_rule_test:
      - eval_time: 5m
        alertname: RuntrailDown
        exp_alerts:
          - exp_labels: {job: runtrail, severity: page}
            exp_annotations: {summary: "Runtrail does not answer, so nobody is watching Puppet's runs."}
      - {eval_time: 179m, alertname: RuntrailNoRuns}
      - eval_time: 190m
        alertname: RuntrailNoRuns
        exp_alerts:
          - exp_labels: {severity: page}
            exp_annotations: {summary: The last run began 3h 10m 0s ago.}
