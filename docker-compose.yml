# One machine:  docker compose up -d
# With Dask:    UNSEEN_SCHEDULER=tcp://scheduler:8786 docker compose --profile dask up -d --scale worker=4
# Other settings go in a file called .env beside this one. See docs/hosting.md.

x-common: &common
  build:
    context: .
    target: ${TARGET:-plain}
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

# Dask runs any code that reaches its ports, so they are never published and its network has no way out.
x-dask: &dask
  <<: *common
  profiles: [dask]
  networks: [cluster]
  healthcheck:
    disable: true

services:
  unseen:
    <<: *common
    ports: ["127.0.0.1:${UNSEEN_PORT:-8000}:8000"]
    networks: [default, cluster]
    volumes: ["results:/data"]
    env_file:
      - path: .env
        required: false
    environment:
      UNSEEN_PORT: 8000
      UNSEEN_ALLOWED_HOSTS: ${UNSEEN_ALLOWED_HOSTS:-localhost}
      # Passed on only if it is set. The server refuses an empty one, which is what an unquoted $ leaves.
      UNSEEN_TOKEN:
      UNSEEN_SCHEDULER: ${UNSEEN_SCHEDULER:-}
      # Uploads wait on disk while they arrive; /tmp here is memory.
      TMPDIR: /data

  scheduler:
    <<: *dask
    command: [dask, scheduler, --no-dashboard, --dashboard-address, "127.0.0.1:0"]

  worker:
    <<: *dask
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --memory-limit, "0", --no-dashboard]
    depends_on: [scheduler]

networks:
  cluster:
    internal: true

volumes:
  results:
