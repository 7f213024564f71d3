# DATA is the directory that containers see as /data. CBTEXT_USER, by default 1000, must be able to write to it.
#   DATA=$PWD docker compose -f docker/compose.yaml run --rm cbtext run speeches.csv
#   DATA=$PWD docker compose -f docker/compose.yaml run --rm submit run /data/speeches.csv
name: cbtext

x-image: &image
  image: cbtext-spark
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  user: ${CBTEXT_USER:-1000}
  volumes:
    - ${DATA:?Set DATA to the directory with your speeches}:/data

services:
  cbtext:
    <<: *image
    profiles: [single]
    network_mode: none

  master:
    <<: *image
    profiles: [cluster]
    entrypoint: [/opt/cbtext/entrypoint.sh, spark-class, org.apache.spark.deploy.master.Master, --host, master]
    command: []

  worker:
    <<: *image
    profiles: [cluster]
    depends_on: [master]
    entrypoint: [/opt/cbtext/entrypoint.sh, spark-class, org.apache.spark.deploy.worker.Worker, --work-dir, /tmp/work]
    command: [--cores, "1", --memory, 2g, "spark://master:7077"]
    deploy:
      replicas: 2

  submit:
    <<: *image
    profiles: [cluster]
    depends_on: [worker]
    entrypoint:
      - /opt/cbtext/entrypoint.sh
      - bash
      - -c
      - >-
        exec spark-submit --master spark://master:7077 --executor-memory 2g
        --conf "spark.driver.host=$$(hostname -i)" --jars "$$(cbtext doctor --jars --all)"
        /opt/cbtext/jobs/run_command.py "$$@"
      - submit
    command: [demo]

networks:
  default:
    internal: true  # Spark's ports are unauthenticated, so none is published
