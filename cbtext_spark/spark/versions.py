"""The supported versions of Spark, each with the Java versions and the jars that fit it."""

import os
from typing import NamedTuple

from cbtext_spark.errors import UserError


class SparkRelease(NamedTuple):
    """A minor version of Spark. Jars are Maven coordinates, fetched without their dependencies."""

    name: str
    min_patch: int  # that its Delta needs
    java_versions: tuple[int, ...]
    core_jars: tuple[str, ...]
    s3_jars: tuple[str, ...]
    s3_credentials_provider: str


def _describe_spark_4(
    name: str, min_patch: int, java: tuple[int, ...], delta: str, s3_jars: tuple[str, ...]
) -> SparkRelease:
    parts = (f"spark_{name}_2.13", "storage", "kernel-api")
    core_jars = tuple(f"io.delta:delta-{part}:{delta}" for part in parts)
    provider = "software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider"
    return SparkRelease(name, min_patch, java, core_jars, s3_jars, provider)


def _list_s3_jars(hadoop: str, aws_sdk: str, accelerator: str | None = None) -> tuple[str, ...]:
    """Return Hadoop's S3 connector, and the libraries at the versions that its POM names."""
    jars = [f"org.apache.hadoop:hadoop-aws:{hadoop}", f"software.amazon.awssdk:bundle:{aws_sdk}"]
    prefix = "software.amazon.s3.analyticsaccelerator:analyticsaccelerator-s3"
    return (*jars, f"{prefix}:{accelerator}") if accelerator else tuple(jars)


_AWS_SDK = "1.12.797"
_SPARK_3 = SparkRelease(
    "3.5",
    3,
    (17,),  # its Arrow fails on 21, and its Hadoop on 25
    # Spark NLP's TensorFlow, ONNX, OpenVINO and cloud clients are never loaded by its rule-based
    # annotators, which link only to the last two jars here.
    (
        "io.delta:delta-spark_2.12:3.3.3",
        "io.delta:delta-storage:3.3.3",
        "com.johnsnowlabs.nlp:spark-nlp_2.12:5.5.3",
        "com.typesafe:config:1.4.10",
        f"com.amazonaws:aws-java-sdk-core:{_AWS_SDK}",
    ),
    # The parts of AWS's SDK that the connector links to; the whole SDK has 280 MB.
    (
        "org.apache.hadoop:hadoop-aws:3.3.4",
        *(f"com.amazonaws:aws-java-sdk-{part}:{_AWS_SDK}" for part in ("s3", "sts", "dynamodb")),
    ),
    "com.amazonaws.auth.DefaultAWSCredentialsProviderChain",
)
RELEASES = (
    _SPARK_3,
    _describe_spark_4("4.0", 1, (17, 21), "4.4.1", _list_s3_jars("3.4.1", "2.24.6")),
    _describe_spark_4("4.1", 0, (17, 21), "4.4.1", _list_s3_jars("3.4.2", "2.29.52", "1.2.1")),
    _describe_spark_4("4.2", 0, (17, 21, 25), "4.4.1", _list_s3_jars("3.5.0", "2.35.4", "1.3.1")),
    _describe_spark_4("4.3", 0, (17, 21, 25), "4.5.0", _list_s3_jars("3.5.0", "2.35.4", "1.3.1")),
)


def find_release(version: str | None = None) -> SparkRelease:
    """Return the release of `version`, by default pyspark's; raise `UserError` if there is none."""
    import pyspark

    version = version or pyspark.__version__
    major_minor = version.split(".")[:2]
    patch = version.partition("-")[0].split(".")[2:3]
    has_own_delta = "DATABRICKS_RUNTIME_VERSION" in os.environ
    for release in RELEASES:
        is_too_old = patch and patch[0].isdigit() and int(patch[0]) < release.min_patch
        if release.name == ".".join(major_minor) and (has_own_delta or not is_too_old):
            return release
    supported = ", ".join(f"{release.name}.{release.min_patch}" for release in RELEASES)
    raise UserError(
        f"Spark {version} is not supported. Use {supported}, or a later patch of one of them."
    )
