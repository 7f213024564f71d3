"""The methods that change the corpus."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from cbtext_spark.api.base import (
    Filters,
    Inputs,
    Names,
    ProjectBase,
    Result,
    expand_selection,
    to_list,
)

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class CorpusMethods(ProjectBase):
    @expand_selection
    def run(
        self, inputs: Inputs, replace: bool = False, refit: bool = False, **filters: Unpack[Filters]
    ) -> DataFrame:
        """Make the corpus equal to `inputs`, run every main stage, and return `sentiment_index`."""
        from cbtext_spark.corpus_changes import ingest_inputs

        summary = ingest_inputs(self._request.add_filters(filters), "run", inputs, replace, refit)
        return self._present_table(summary, "sentiment_index")

    @expand_selection
    def ingest(
        self, inputs: Inputs, replace: bool = False, **filters: Unpack[Filters]
    ) -> DataFrame:
        """Make the corpus equal to `inputs`, and return `documents`."""
        from cbtext_spark.corpus_changes import ingest_inputs

        summary = ingest_inputs(self._request.add_filters(filters), "ingest", inputs, replace)
        return self._present_table(summary, "documents")

    @expand_selection
    def dry_run(self, inputs: Inputs, **filters: Unpack[Filters]) -> Result:
        """Return what `ingest` would recognize in `inputs`, without writing."""
        from cbtext_spark.corpus_changes import preview_inputs

        return preview_inputs(self._request.add_filters(filters), inputs)

    @expand_selection
    def update(
        self,
        inputs: Inputs,
        settings: Mapping[str, Any] | None = None,
        *,
        supersede: bool = False,
        **filters: Unpack[Filters],
    ) -> Result:
        """Add the documents in `inputs` under the fitted state, and return the summary.

        Args:
            settings: Settings of `input` that apply to these inputs.
            supersede: Let a new version of a document replace the stored one.
        """
        from cbtext_spark.corpus_changes import update_warehouse

        request = self._request.add_filters(filters).add_overrides(settings or {})
        return update_warehouse(request, inputs, supersede)

    def remove(self, doc_ids: Names, *, undo: bool = False) -> Result:
        """Remove documents as a revision, so that no later input restores them; return the summary.

        Args:
            doc_ids: Values of `doc_id`.
            undo: Let the next command that reads these removed documents accept them again.
        """
        from cbtext_spark.corpus_changes import remove_documents

        return remove_documents(self._request, to_list(doc_ids), undo)

    def demo(self, *, samples: str | Path = "cbtext-demo") -> DataFrame:
        """Run the pipeline on a generated corpus, and return `sentiment_index`.

        Args:
            samples: The directory for the generated speeches.csv, meetings.csv and rates.csv.
        """
        from cbtext_spark.corpus_changes import ingest_inputs
        from cbtext_spark.demo import SETTINGS

        request = self._request
        if not request.config:
            request = request.add_overrides(SETTINGS | dict(request.overrides))
        summary = ingest_inputs(request, "run", self.write_demo_files(samples), allow_loss=False)
        return self._present_table(summary, "sentiment_index")

    @staticmethod
    def write_demo_files(samples: str | Path = "cbtext-demo") -> Path:
        """Write the demo's files unless they exist, and return the path of speeches.csv."""
        from cbtext_spark import demo

        demo.write_csv(Path(samples, "rates.csv"), demo.generate_rates())
        demo.write_csv(Path(samples, "meetings.csv"), demo.generate_meetings())
        return demo.write_csv(Path(samples, "speeches.csv"), demo.generate_speeches())
