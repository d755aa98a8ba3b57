# Alerts show on its page, and go nowhere until the receiver has a configuration.
route:
  receiver: operators
  group_by: [alertname, environment]

receivers:
  - name: operators
