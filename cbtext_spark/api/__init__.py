"""The Python API. The command line derives its options and their help from these methods."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cbtext_spark.api.base import Result
from cbtext_spark.api.concepts import ConceptMethods
from cbtext_spark.api.corpus import CorpusMethods
from cbtext_spark.api.measures import MeasureMethods
from cbtext_spark.api.questions import QuestionMethods
from cbtext_spark.api.regressions import RegressionMethods
from cbtext_spark.api.setup import SetupMethods
from cbtext_spark.api.stages import StageMethods
from cbtext_spark.api.tables import TableMethods

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


class Project(
    CorpusMethods,
    StageMethods,
    QuestionMethods,
    RegressionMethods,
    MeasureMethods,
    ConceptMethods,
    TableMethods,
    SetupMethods,
):
    """A warehouse, with one method for each command.

    Args:
        warehouse: The directory or URI of the tables.
        config: A TOML file of settings, or a preset: `default` or `paper`.
        settings: Settings by dotted key, as for `--set`: `{"topics.k": [10, 20]}`.
        spark: The session to use; by default the running one, or a new local one.
        quiet: Print no progress.
    """


class SummaryProject(Project):
    """A `Project` whose stages return what `--json` prints. With no work to do, no JVM starts."""

    def _present_table(self, summary: Result, table: str, model: str | None = None) -> Any:
        return summary

    def _present_rows(self, context: Any, rows: Any) -> Any:
        from cbtext_spark.spark.arrow import to_records

        return {"rows": to_records(rows)}


def start_session(
    *, s3: bool = False, postgresql: bool = False, mariadb: bool = False
) -> SparkSession:
    """Return the running Spark session, or start a local one that has the jars.

    Args:
        s3: Include the jars for `s3a://` URIs.
        postgresql: Include PostgreSQL's JDBC driver.
        mariadb: Include MariaDB's.
    """
    from cbtext_spark.spark import jars, session

    databases = ["postgresql"] * postgresql + ["mariadb"] * mariadb
    return session.get_session(jars.list_coordinates(s3=s3, databases=databases))


def score_text(text: str, settings: Mapping[str, Any] | None = None) -> Result:
    """Return the tone, stance, forward_looking, uncertainty and label of `text`, with no Spark.

    `by_sentence` lists each sentence, with the words behind its stance.

    Args:
        text: A sentence, or a whole document.
        settings: Settings by dotted key.
    """
    from cbtext_spark.config.loading import load_settings
    from cbtext_spark.query.score import score_string

    return score_string(text, load_settings(None, settings or {}))
