version: 1
rules:
  - name: Churn
    signal: nodes_with_finding
    above: 0
    by: [certname]
    match: {finding: plugin_churn, certname: [app02.example.test, older01.example.test]}
    labels: {severity: page}
    annotations:
      summary: '{{ $nodes }} downloads its plugins again: {{ $cause }}'

  - name: FallbackRateHigh
    signal: fallback_rate
    window: 10m
    above: 5%
    min_runs: 20
    min_affected: 3
    for: 5m
    by: [environment, labels.role]
    exclude: [{certname: ci-*}]

  - name: SlowCompiler
    signal: sql
    window: 30m
    above: 60
    sql: |
      SELECT compiler, quantile(0.9)(timings['config_retrieval']) AS value
      FROM runs WHERE ended_at >= $since AND ended_at < $until AND started_second > $since - INTERVAL 6 HOUR
      GROUP BY compiler
