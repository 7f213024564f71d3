"""The methods that draw sentences for coding, and label them."""

import secrets
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from cbtext_spark.api.base import (
    Count,
    Names,
    ProjectBase,
    Result,
    Selection,
    build_query,
    expand_selection,
    split_names,
)
from cbtext_spark.errors import UserError

if TYPE_CHECKING:
    import pandas as pd


class ConceptMethods(ProjectBase):
    @expand_selection
    def sample(
        self,
        n: Count,
        out: str | Path | None = None,
        *,
        theme: str | None = None,
        query: str | None = None,
        doubtful: str | None = None,
        section: Names = None,
        seed: int | None = None,
        **selection: Unpack[Selection],
    ) -> pd.DataFrame:
        """Return a random sample of sentences, each with its `probability` and an empty `label`.

        Args:
            n: The number of sentences.
            out: Write the sheet to this new .xlsx, .csv or .parquet file.
            theme: Draw half of them from this theme.
            query: Draw half from the matches of this query, as for `search`.
            doubtful: Draw half from those of which this classifier, or `stance`, is unsure.
            section: Draw only from `prepared`, `answer` or `question`; by default the first two.
            seed: Repeat a draw. By default each is new, so that two samples are independent.
        """
        from cbtext_spark.query.export import write_result
        from cbtext_spark.query.parts import parse_sections
        from cbtext_spark.query.sampling import list_markers, sample_sentences

        if out and Path(out).exists():
            raise UserError(f"{out} exists, and may hold labels. Name a new file, or delete it.")
        documents = build_query(selection)
        sections = parse_sections(split_names(section))
        seed = secrets.randbits(62) if seed is None else seed % 2**62
        with self._request.open_reader([out]) as context:
            markers = list_markers(context, documents, sections, theme, query, doubtful)
            rows = sample_sentences(context, documents, sections, markers, n, seed)
            return write_result(context, rows, out)

    def annotate(
        self,
        file: str | Path,
        *,
        definition: str | Path,
        endpoint: str,
        model: str,
        concurrency: Count = 4,
        timeout: float = 120,
    ) -> Result:
        """Fill in a sheet's empty labels with a language model's, and return the counts.

        Args:
            file: A sheet with a `text` column, as from `sample`.
            definition: A TOML file with a `question`, `classes` and any `examples`.
            endpoint: The URL of an OpenAI-compatible server. Its key is read from CBTEXT_API_KEY.
            model: The model's name on that server.
            concurrency: Requests at a time.
            timeout: Seconds to wait for one answer before a retry.
        """
        from cbtext_spark.measures.classify.annotation import annotate_sheet
        from cbtext_spark.measures.classify.labeller import Labeller, read_definition
        from cbtext_spark.runner.progress import ProgressReporter

        labeller = Labeller(read_definition(Path(definition)), endpoint, model, timeout)
        progress = ProgressReporter(self._request.quiet)
        return annotate_sheet(Path(file), labeller, model, concurrency, progress)
