{{- /* A search of a constant array with arrayFirst takes thirty times as long. */}}
{{- define "worst_fallback" -}}
multiIf(has(fallbacks, 'cached_catalog'), 'cached_catalog', has(fallbacks, 'environment_missing'), 'environment_missing',
    has(fallbacks, 'node_definition'), 'node_definition', has(fallbacks, 'server_failover'), 'server_failover', '')
{{- end}}

{{- /* What is counted of some runs, as fallback_rate describes it. The judge keeps the same for each half hour. */}}
{{- define "run_counts" -}}
    count() AS runs,
    countIf(notEmpty(fallbacks)) AS fallback_runs,
    fallback_runs / runs AS rate,
    countIf(fallback_impact != 'none') AS harmful_runs,
    countIf(has(fallbacks, 'node_definition')) AS node_definition,
    countIf(has(fallbacks, 'cached_catalog')) AS cached_catalog,
    countIf(has(fallbacks, 'server_failover')) AS server_failover,
    countIf(has(fallbacks, 'environment_missing')) AS environment_missing,
    sumMapIf(map({{template "worst_fallback"}}, toUInt64(1)), notEmpty(fallbacks)) AS by_worst,
    countIf(status = 'failed') AS failed,
    countIf(status = 'changed') AS changed,
    countIf(status = 'unchanged') AS unchanged,
    count(duration_seconds) AS timed_runs,
    round(sum(ifNull(duration_seconds, 0)), 3) AS run_seconds
{{- end}}

{{- /* Likewise of one problem's findings. */}}
{{- define "problem_counts" -}}
    uniqExact(certname, started_second, transaction_hash) AS runs,
    countIf(kind = 'plugin_churn') AS churn_runs, sum(ifNull(seconds, 0)) AS churn_seconds
{{- end}}

{{- /* Likewise of where the time of the runs r went, as run_times describes it. It is grouped by the first two. */}}
{{- define "time_sums" -}}
    toString(r.environment) AS environment, if(catalog_source = 'server', toString(r.compiler), '') AS compiler,
    count() AS runs, round(sum(assumeNotNull(duration_seconds)), 3) AS seconds,
    mapApply((name, spent) -> (name, round(spent, 3)), sumMap(CAST(r.timings AS Map(String, Float64)))) AS timings
{{- end}}
