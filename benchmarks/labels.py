"""Unaided labels against 200 held-out speeches that were model-labelled from their titles alone."""

from typing import Any

import pandas as pd

from benchmarks.setup import CORPUS, DATA, ROOT, WORK_DIRECTORY, read_table
from cbtext_spark import Project


def run_benchmark() -> dict[str, Any]:
    warehouse = WORK_DIRECTORY / "all_speeches"
    Project(warehouse, settings={"topics.engine": "fanout"}).run([CORPUS, DATA / "speeches"])
    documents = read_table(warehouse, "documents", ["doc_id", "source_id", "kind", "bank"]).merge(
        read_table(warehouse, "index_documents", ["doc_id", "label"]), on="doc_id"
    )
    expected = pd.read_csv(ROOT / "benchmarks" / "model_labelled_speeches.csv", dtype=str)
    rows = expected.merge(documents, on="source_id", suffixes=("", "_actual"))
    is_correct = rows["label"] == rows["label_actual"]
    by_label = is_correct.groupby(rows["label"]).agg(lambda part: f"{part.sum()} of {len(part)}")
    is_fed = documents["bank"].str.startswith("Board of Governors")
    conferences = documents["label"][is_fed & (documents["kind"] == "press_conference")]
    return {
        "speeches": len(rows),
        "right": int(is_correct.sum()),
        "by_label": by_label.to_dict(),
        "press_conferences": f"{conferences.eq('MON_POL').sum()} of {len(conferences)}",
    }
