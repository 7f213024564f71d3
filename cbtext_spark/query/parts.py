"""Documents split into parts by speaker or section, so that each turn counts for who spoke it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.query.measures import Measure
from cbtext_spark.query.speakers import read_speakers
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.sentences.stage import SENTENCES_STAGE
from cbtext_spark.text.turns import OWN_SECTIONS, PREPARED, SECTIONS

TURN_KEY = ["doc_id", "speaker", "section"]


def parse_sections(
    names: Sequence[str], default: tuple[str, ...] = OWN_SECTIONS
) -> tuple[str, ...]:
    sections = {to_identifier(name).removesuffix("s") for name in names}
    if unknown := sorted(sections - set(SECTIONS)):
        raise UserError(f"There is no section '{unknown[0]}'. {suggest_name(unknown[0], SECTIONS)}")
    return tuple(section for section in SECTIONS if section in sections) or default


@dataclass(frozen=True)
class Parts:
    """`rows` has each part's metadata. `turns` has the `part` of each `TURN_KEY` of a transcript."""

    rows: pd.DataFrame
    turns: pd.DataFrame

    def locate_sentences(self, sentences: pd.DataFrame) -> np.ndarray:
        """Return the part of each of `sentences`, which have `TURN_KEY`; -1 if it is in none."""
        whole = self.rows["doc_id"].drop(self.turns["part"])
        indices = pd.Index(whole).get_indexer(sentences["doc_id"])
        of_turns = sentences[TURN_KEY].merge(self.turns, "left", TURN_KEY)["part"].fillna(-1)
        return np.where(indices >= 0, np.append(whole.index, -1)[indices], of_turns).astype(int)

    def read_values(self, measure: Measure, rows: pd.DataFrame) -> pd.Series:
        """Return the value of `measure` for each of `rows`, a subset of the parts."""
        turns = self.turns[self.turns["part"].isin(rows.index)]
        doc_ids = rows["doc_id"].drop(turns["part"])
        values = doc_ids.map(measure.read_values(doc_ids)).astype(float).reindex(rows.index)
        if len(turns):
            require_fresh(measure.context, SENTENCES_STAGE)
            sentences = measure.read_sentence_values(turns["doc_id"].unique())
            values.update(measure.average_sentences(sentences.merge(turns, on=TURN_KEY), "part"))
        return values


def split_documents(
    context: RunContext, documents: pd.DataFrame, keys: Collection[str], sections: Collection[str]
) -> Parts:
    """Return `documents`, with a row for each value of `keys` among a transcript's `sections`.

    Of `keys`, only `speaker` and `section` split a document.
    """
    columns = [key for key in ("speaker", "section") if key in keys]
    if not columns:
        no_turns = pd.DataFrame(columns=TURN_KEY, dtype="str").assign(part=0)
        return Parts(documents.assign(section=PREPARED).reset_index(drop=True), no_turns)
    turns = read_speakers(context).turns.merge(documents[["doc_id"]])
    whole = documents[~documents["doc_id"].isin(turns["doc_id"].unique())].assign(section=PREPARED)
    whole = whole[: len(whole) if PREPARED in sections else 0]
    turns = turns[turns["section"].isin(sections)]
    named = turns.assign(speaker=turns["name"])[["doc_id", *columns]]
    groups = named.groupby(list(named), dropna=False, sort=False)
    split = named.drop_duplicates().merge(documents.drop(columns=columns, errors="ignore"), "left")
    return Parts(
        pd.concat([whole, split], ignore_index=True),
        turns[TURN_KEY].assign(part=len(whole) + groups.ngroup()),
    )
