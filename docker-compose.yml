# POSTGRES_PASSWORD=... docker compose up --build. See docs/deployment.md.
name: sigatlas

x-sigatlas: &sigatlas
  build: .
  init: true
  restart: unless-stopped
  environment:
    SIGATLAS_HOME: /data
    SIGATLAS_DATABASE_URL: postgresql://sigatlas:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to letters and digits}@postgres/sigatlas
    SIGATLAS_BROKER_URL: redis://redis/0
    SIGATLAS_ACCESS_KEY: ${SIGATLAS_ACCESS_KEY:-}
    SIGATLAS_OPEN_ACCESS: ${SIGATLAS_OPEN_ACCESS:-}
    SIGATLAS_OPERATOR_TOKEN: ${SIGATLAS_OPERATOR_TOKEN:-}
    SIGATLAS_ALLOWED_HOSTS: ${SIGATLAS_ALLOWED_HOSTS:-}
    SIGATLAS_MIRROR: ${SIGATLAS_MIRROR:-}
    SIGATLAS_MAX_UPLOAD_MB: ${SIGATLAS_MAX_UPLOAD_MB:-}
    SIGATLAS_RETENTION_DAYS: ${SIGATLAS_RETENTION_DAYS:-}
    SIGATLAS_LOG_LEVEL: ${SIGATLAS_LOG_LEVEL:-info}
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: sigatlas
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the image's first start answers on its socket before it is ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, sigatlas]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # The job table is the record, so the queue need not be saved.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

  migrate:
    <<: *sigatlas
    command: [migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  web:
    <<: *sigatlas
    command: [web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${SIGATLAS_PUBLISH:-127.0.0.1:8000}:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s

  worker-small:
    <<: *sigatlas
    command: [worker, --queue, small, --slots, "1"]

  worker-large:
    <<: *sigatlas
    command: [worker, --queue, large]

volumes:
  data:
  postgres:
