# Runtrail's roles on the makers' NATS and ClickHouse. docs/scaling.md describes it.
#
#   compose/new-env
#   docker compose up --detach --wait
name: runtrail

x-runtrail: &runtrail
  build: {context: ., dockerfile: compose/Dockerfile}
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-backends: &backends
  RUNTRAIL_NATS: nats://runtrail:${NATS_PASSWORD:?run compose/new-env}@nats:4222
  RUNTRAIL_CLICKHOUSE: http://runtrail:${WRITER_PASSWORD:?run compose/new-env}@clickhouse:8123/runtrail
  RUNTRAIL_RETENTION: ${RETENTION:-90d}
  OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: ${TRACES_URL:-}

x-checked: &checked
  interval: 10s
  timeout: 5s
  retries: 6
  start_period: 1m

services:
  nats:
    image: nats:2.15.3-alpine
    command: [--config, /etc/nats/runtrail.conf]
    environment:
      NATS_PASSWORD: ${NATS_PASSWORD:?run compose/new-env}
      SHIPPER_PASSWORD: ${SHIPPER_PASSWORD:?run compose/new-env}
    volumes:
      - ./compose/nats/runtrail.conf:/etc/nats/runtrail.conf:ro
      - nats:/var/lib/nats
    ports: ['127.0.0.1:4222:4222']
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8222/healthz']
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.7.5.10
    # Not CLICKHOUSE_PASSWORD: without that, the image keeps its default user inside the container.
    environment:
      WRITER_PASSWORD: ${WRITER_PASSWORD:?run compose/new-env}
      READER_PASSWORD: ${READER_PASSWORD:?run compose/new-env}
    volumes:
      - ./compose/clickhouse/users.xml:/etc/clickhouse-server/users.d/runtrail.xml:ro
      - ./compose/clickhouse/logs.xml:/etc/clickhouse-server/config.d/runtrail-logs.xml:ro
      - clickhouse:/var/lib/clickhouse
    ports: ['127.0.0.1:8123:8123', '127.0.0.1:9000:9000']
    ulimits:
      nofile: 262144
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8123/ping']
    restart: unless-stopped

  migrate:
    <<: *runtrail
    command: [migrate]
    environment: *backends
    depends_on:
      nats: {condition: service_healthy}
      clickhouse: {condition: service_healthy}

  # No logins are set up, so keep the ports on loopback until you add --htpasswd or --tokens.
  ingest:
    <<: *runtrail
    command: [ingest, --listen, '0.0.0.0:8471', --hosts, ingest, --allow-unauthenticated-http]
    environment: *backends
    depends_on:
      migrate: {condition: service_completed_successfully}
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8471/readyz']
    stop_grace_period: 40s
    restart: unless-stopped

  web:
    <<: *runtrail
    command: [web, --listen, '0.0.0.0:8470', --hosts, web, --allow-unauthenticated-http]
    environment:
      <<: *backends
      RUNTRAIL_CLICKHOUSE_READER: http://reader:${READER_PASSWORD:?run compose/new-env}@clickhouse:8123/runtrail
      RUNTRAIL_ALERTMANAGER: ${ALERTMANAGER_URL:-}
    depends_on:
      migrate: {condition: service_completed_successfully}
    ports: ['127.0.0.1:8470:8470']
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:8470/readyz']
    stop_grace_period: 40s
    restart: unless-stopped

  prometheus:
    profiles: [observe]
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/runtrail/prometheus.yml, --storage.tsdb.path=/prometheus, '--web.listen-address=0.0.0.0:9090']
    volumes:
      - ./compose/prometheus/prometheus.yml:/etc/runtrail/prometheus.yml:ro
      - ./compose/prometheus/runtrail.rules.yml:/etc/runtrail/runtrail.rules.yml:ro
      - prometheus:/prometheus
    ports: ['127.0.0.1:9090:9090']
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:9090/-/ready']
    restart: unless-stopped

  alertmanager:
    profiles: [observe]
    image: prom/alertmanager:v0.28.1
    command: [--config.file=/etc/runtrail/alertmanager.yml, --storage.path=/alertmanager, '--web.listen-address=0.0.0.0:9093', --cluster.listen-address=]
    volumes:
      - ./compose/alertmanager/alertmanager.yml:/etc/runtrail/alertmanager.yml:ro
      - alertmanager:/alertmanager
    ports: ['127.0.0.1:9093:9093']
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:9093/-/ready']
    restart: unless-stopped

  # It has no accounts: anyone who reaches it can look, and change nothing.
  grafana:
    profiles: [observe]
    image: grafana/grafana:12.1.1
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: 'true'
      GF_AUTH_BASIC_ENABLED: 'false'
      GF_AUTH_DISABLE_LOGIN: 'true'
      GF_AUTH_DISABLE_LOGIN_FORM: 'true'
      GF_ANALYTICS_REPORTING_ENABLED: 'false'
      GF_ANALYTICS_CHECK_FOR_UPDATES: 'false'
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/runtrail/dashboards/runtrail.json
    volumes:
      - ./compose/grafana/datasources.yml:/etc/grafana/provisioning/datasources/runtrail.yml:ro
      - ./compose/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/runtrail.yml:ro
      - ./compose/grafana/runtrail.json:/etc/runtrail/dashboards/runtrail.json:ro
    ports: ['127.0.0.1:3000:3000']
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:3000/api/health']
    restart: unless-stopped

  # It keeps its traces in memory.
  jaeger:
    profiles: [observe]
    image: jaegertracing/jaeger:2.15.0
    ports: ['127.0.0.1:16686:16686', '127.0.0.1:4318:4318']
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, 'http://127.0.0.1:13133/status']
    restart: unless-stopped

volumes:
  nats:
  clickhouse:
  prometheus:
  alertmanager:
