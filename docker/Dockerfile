# From the repository's root: docker build -f docker/Dockerfile -t cbtext-spark:0.1.0 .
FROM python:3.14.8-slim-bookworm AS base
# Debian keeps only the newest build of a package, so the release pins these, not a version.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jre-headless procps tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*
ENV VENV=/opt/cbtext/venv \
    CBTEXT_CACHE=/opt/cbtext/cache \
    PATH=/opt/cbtext/venv/bin:$PATH

FROM base AS build
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
WORKDIR /source
COPY .python-version pyproject.toml constraints.txt README.md LICENSE ./
COPY scripts/install scripts/install-gensim scripts/
COPY cbtext_spark cbtext_spark
RUN EDITABLE=0 scripts/install gensim,ocr && cbtext doctor --jars --all

FROM base AS runtime
RUN useradd --create-home --uid 1000 cbtext && install -d -o cbtext /data
COPY --from=build /opt/cbtext/venv /opt/cbtext/venv
# `download` and pretrained models write to the cache.
COPY --from=build --chown=cbtext /opt/cbtext/cache /opt/cbtext/cache
COPY jobs /opt/cbtext/jobs
ENV SPARK_HOME=/opt/cbtext/venv/lib/python3.14/site-packages/pyspark \
    NUMBA_CACHE_DIR=/tmp/numba
USER 1000
WORKDIR /data
ENTRYPOINT ["cbtext"]
CMD ["--help"]
