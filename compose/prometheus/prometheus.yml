global:
  scrape_interval: 30s

rule_files: [/etc/runtrail/runtrail.rules.yml]

scrape_configs:
  - job_name: runtrail
    static_configs:
      - targets: ['web:8470', 'ingest:8471']

alerting:
  # Runtrail sends these itself, with their causes and nodes.
  alert_relabel_configs:
    - {action: drop, source_labels: [alertname], regex: Puppet(Harmful|Harmless)Fallbacks}
  alertmanagers:
    - static_configs:
        - targets: ['alertmanager:9093']
