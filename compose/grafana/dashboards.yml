apiVersion: 1
providers:
  - {name: Runtrail, type: file, options: {path: /etc/runtrail/dashboards}}
