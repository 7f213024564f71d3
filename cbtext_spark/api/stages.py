"""The methods that run single stages, and those about the topic model."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from cbtext_spark.api.base import Count, ProjectBase, Result
from cbtext_spark.errors import UserError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class StageMethods(ProjectBase):
    def tokenize(self, refit: bool = False) -> DataFrame:
        """Turn documents into terms, and return `tokens`."""
        return self._present_table(self._request.refresh_command("tokenize", refit), "tokens")

    def dtm(self, refit: bool = False) -> DataFrame:
        """Build the vocabulary and the document-term matrix, and return `dtm`."""
        return self._present_table(self._request.refresh_command("dtm", refit), "dtm")

    def grid(self, refit: bool = False) -> DataFrame:
        """Fit and score LDA models, select one, and return `grid`."""
        return self._present_table(self._request.refresh_command("grid", refit), "grid")

    def topics(self, refit: bool = False) -> DataFrame:
        """Write the selected model's topics, shares and labels, and return `document_topics`."""
        return self._present_table(
            self._request.refresh_command("topics", refit), "document_topics"
        )

    def sentiment(self, refit: bool = False) -> DataFrame:
        """Score each document's tone, and return `document_sentiment`."""
        return self._present_table(
            self._request.refresh_command("sentiment", refit), "document_sentiment"
        )

    def sentences(self, refit: bool = False) -> DataFrame:
        """Find each sentence's themes and stance, and return `document_themes`."""
        return self._present_table(
            self._request.refresh_command("sentences", refit), "document_themes"
        )

    def index(self, refit: bool = False) -> DataFrame:
        """Build the monthly index, and return `sentiment_index`."""
        return self._present_table(self._request.refresh_command("index", refit), "sentiment_index")

    def label(
        self,
        *,
        out: str | Path | None = None,
        from_file: str | Path | None = None,
        sample: Count | None = None,
        score: str | Path | None = None,
        reset: bool = False,
    ) -> Result:
        """Label topics through a spreadsheet, or check the labels; return the summary.

        Args:
            out: The sheet to write: labels.csv by default, or label_check.csv with `sample`.
            from_file: An edited sheet, whose labels replace the suggested ones.
            sample: Write this many held-out documents, instead of the topics.
            score: A filled-in sample to compare with the documents' labels.
            reset: Delete the user's labels.
        """
        from cbtext_spark.query import label_check
        from cbtext_spark.topics.label_sheets import write_topic_sheet

        if sum(map(bool, (out or sample, from_file, score, reset))) > 1:
            raise UserError("Give one of --out, --from, --score and --reset.")
        if from_file or reset:
            return self._request.replace_labels(from_file)
        with self._request.open_reader() as context:
            if score:
                return label_check.score_check_sheet(context, Path(score))
            path = Path(out or ("label_check.csv" if sample else "labels.csv"))
            if sample:
                document_count = label_check.write_check_sheet(context, path, sample)
                return {"out": str(path), "documents": document_count}
            return {"out": str(path), "topics": write_topic_sheet(context, path)}

    def write_labels(self, path: str | Path) -> None:
        """Write the topics' sheet, as `label(out=path)` does.

        Args:
            path: A .csv or .xlsx file.
        """
        self.label(out=path)

    def read_labels(self, path: str | Path) -> DataFrame:
        """Apply the edited sheet at `path`, and return `topic_labels`."""
        return self._present_table(self.label(from_file=path), "topic_labels")

    def gensim_model(self, scope: str = "all") -> Any:
        """Return the selected topic model as a gensim `LdaModel`.

        Args:
            scope: A bank with a model of its own, or `all`.
        """
        from cbtext_spark.topics.stage import load_scope_model

        with self._request.open_reader() as context:
            return load_scope_model(context, scope).to_gensim()

    def mllib_model(self, scope: str = "all") -> Any:
        """Return the selected topic model as an MLlib `LocalLDAModel`, over `vocabulary.term_id`."""
        from cbtext_spark.topics.stage import load_scope_model

        with self._request.open_reader() as context:
            return load_scope_model(context, scope).to_mllib(context.warehouse.spark)
