version: 1
retention: 0
node-ttl: 0
labels: [role, datacenter]
short-lived: [runner*, role=app, fresh01]
accepted: accepted.yaml
rules: rules.yaml
external-url: https://runtrail.example.com
