"""The methods that prepare data and installations."""

from pathlib import Path
from typing import TYPE_CHECKING

from cbtext_spark.api.base import Names, ProjectBase, to_list

if TYPE_CHECKING:
    from cbtext_spark.spark.doctor import Check


class SetupMethods(ProjectBase):
    def download(
        self, corpus: str, *, out: str | Path | None = None, url: str | None = None
    ) -> list[Path]:
        """Download a public corpus from its publisher, and return the files' paths.

        Args:
            corpus: `cbs`, `ecb` or `bis`.
            out: The directory; by default one in the cache.
            url: Another URL of the file or of its page.
        """
        from cbtext_spark.ingest.read.downloads import download_corpus
        from cbtext_spark.runner.progress import ProgressReporter
        from cbtext_spark.spark.jars import get_cache_directory

        directory = Path(out) if out else get_cache_directory() / "corpora" / corpus.lower()
        print_message = ProgressReporter(self._request.quiet).print_message
        return download_corpus(corpus.lower(), directory, url, print_message)

    @staticmethod
    def bundle(
        out: str | Path, *, extras: Names = None, s3: bool = True, spark_version: str | None = None
    ) -> Path:
        """Pack what spark-submit needs on an offline cluster, and return the submit script's path.

        Args:
            out: The directory to fill.
            extras: Installed extras to include.
            s3: Include Hadoop's S3 jars; EMR and Databricks have their own.
            spark_version: The cluster's Spark, such as `4.0`; by default the installed one.
        """
        from cbtext_spark.spark.bundle import write_bundle

        return write_bundle(Path(out), to_list(extras), s3, spark_version)

    @staticmethod
    def doctor() -> list[Check]:
        """Check the installation, fetch missing jars, and return the results."""
        from cbtext_spark.spark.doctor import run_checks

        return list(run_checks())
