# The rules that Runtrail goes by unless --rules names a file.
version: 1
rules:
  - name: HarmfulFallbacks
    signal: fallback_rate
    exclude: {impact: none}
    window: 10m
    above: 5%
    min_affected: 3
    for: 2m
    by: [environment]
    labels: {severity: page}

  - name: HarmlessFallbacks
    signal: fallback_rate
    match: {impact: none}
    window: 10m
    above: 5%
    min_affected: 3
    for: 2m
    by: [environment]
    labels: {severity: warning}

  - name: RunsFailing
    signal: failure_rate
    window: 10m
    above: 20%
    min_affected: 3
    for: 5m
    by: [environment]
    labels: {severity: warning}

  # An hour, so that a fleet that runs from cron at the same minute is not missed in between.
  - name: RunsMissing
    signal: runs_received
    window: 1h
    below: 50%
    min_runs: 10
    for: 5m
    by: [environment]
    labels: {severity: page}

  # For trouble on too few nodes to move a rate. What an outage leaves behind clears sooner.
  - name: LastingFindings
    signal: nodes_with_finding
    match: {finding: [plugin_churn, flapping, stale_catalog, empty_catalog, certificate_expiring]}
    above: 0
    for: 3h
    by: [finding]
    labels: {severity: warning}
