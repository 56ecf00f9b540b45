# deploy/certificates.sh deploy/tls
# PHOTOS=/data/photos RUNS=/data/runs RUN_AS=$(id -u) docker compose -f deploy/compose.yaml run --rm match
# No port is published.
x-dollhouse: &dollhouse
  image: dollhouse
  build: {context: .., dockerfile: deploy/Dockerfile}
  user: ${RUN_AS:-1000}
  env_file: tls.env
  environment: {XDG_CACHE_HOME: /tmp/cache, NUMBA_CACHE_DIR: /tmp/cache/numba}
  volumes:
    - ./tls:/tls:ro
    - ${PHOTOS:?name a folder of photos}:/photos:ro
    - ${RUNS:?name a folder for runs}:/runs

services:
  scheduler:
    <<: *dollhouse
    command: dask scheduler --no-dashboard --dashboard-address 127.0.0.1:0

  worker:
    <<: *dollhouse
    command: dask worker tls://scheduler:8786 --nworkers ${WORKERS:-4} --nthreads 1 --memory-limit 0 --no-dashboard
    restart: on-failure
    depends_on: [scheduler]

  match:
    <<: *dollhouse
    command: dollhouse match /photos --out /runs/run --scheduler tls://scheduler:8786
    depends_on: [worker]
