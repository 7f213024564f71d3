# From the repository's root: docker build -f docker/Dockerfile -t cbtext-spark .
FROM python:3.14.8-slim-bookworm AS base
# Debian keeps only the newest build of a package, so the release pins these, not a version.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends libnss-wrapper openjdk-17-jre-headless procps tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*
ENV VENV=/opt/cbtext/venv \
    CBTEXT_CACHE=/opt/cbtext/cache \
    PATH=/opt/cbtext/venv/bin:$PATH

FROM base AS build
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
WORKDIR /source
ENV PIP_NO_CACHE_DIR=1
# gensim takes minutes to compile, so it has a layer that a change of the package leaves alone.
COPY constraints.txt ./
COPY scripts/install-gensim scripts/
RUN python3.14 -m venv "$VENV" && PIP_CONSTRAINT=constraints.txt scripts/install-gensim python
COPY .python-version pyproject.toml README.md LICENSE ./
COPY scripts/install scripts/
COPY cbtext_spark cbtext_spark
RUN CBTEXT_CLASS_ARCHIVE=off EDITABLE=0 scripts/install gensim,ocr
# Then the class archive, which is valid only for the jars that remain.
COPY docker/prune.sh ./
RUN ./prune.sh && cbtext doctor && cbtext doctor --jars --all

FROM base AS runtime
COPY --from=build /opt/cbtext /opt/cbtext
COPY jobs /opt/cbtext/jobs
COPY docker/entrypoint.sh /opt/cbtext/
# Any user id may work in /data, and add downloads and models to the cache.
RUN useradd --create-home --uid 1000 cbtext && install -d -m 1777 /data && chmod 1777 "$CBTEXT_CACHE"
ENV SPARK_HOME=/opt/cbtext/venv/lib/python3.14/site-packages/pyspark \
    NUMBA_CACHE_DIR=/tmp/numba
USER 1000
WORKDIR /data
ENTRYPOINT ["/opt/cbtext/entrypoint.sh", "cbtext"]
CMD ["--help"]
