# Put the tokens and the model's key in .env beside this file, then:
#   docker compose -f config/compose.yaml up --build --detach --scale worker=2
name: scrubjay

x-scrubjay: &scrubjay
  build:
    context: ..
    dockerfile: config/Dockerfile
  env_file: .env
  environment:
    SCRUBJAY_REDIS_URL: redis://valkey:6379/0
  # One volume for all, since workers share the workspaces.
  volumes: [data:/data]
  networks: [default, store]
  depends_on:
    valkey:
      condition: service_healthy
  init: true
  restart: unless-stopped
  # A worker takes up to 15 seconds to finish or hand back its turns.
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  gateway:
    <<: *scrubjay
    command: [gateway]

  worker:
    <<: *scrubjay
    command: [worker]

  valkey:
    image: valkey/valkey:8
    command: >-
      valkey-server --appendonly yes --appendfsync always --save ""
      --maxmemory-policy noeviction
    volumes: [valkey:/data]
    # It has no password, so it publishes no port and is only on the private network.
    networks: [store]
    healthcheck:
      test: [CMD-SHELL, "valkey-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

networks:
  store:
    internal: true

volumes:
  data:
  valkey:
