"""The commands of the state machine, on the real stages, Spark and Delta."""

import datetime as dt
import random
import re
from contextlib import suppress

import pandas as pd
from deltalake import DeltaTable

from cbtext_spark import UserError, demo
from cbtext_spark.hashing import compute_digest
from cbtext_spark.warehouse.migrations import parse_manifest
from tests.crashes import LOCAL_WRITES
from tests.support import ONE_CELL, open_project, read_table, write_rows

_DOCUMENT_TABLES = ("document_sentiment", "tokens", "dtm", "document_topics", "index_documents")


def _parse_versions(documents):
    """Return the number and version of each of the rows `documents`, by doc_id."""
    return {
        row["doc_id"]: (
            int(row["title"].split()[1]),
            int(re.search(r"version (\d+)", row["text"])[1]),
        )
        for row in documents
    }


def format_speech(document):
    row = document.to_row()
    rng = random.Random(repr(document))
    words = [w for w in list(demo.SUBJECTS.values())[document.number % 3].split() if w != "weather"]
    sentences = [f"The {' and the '.join(rng.sample(words, 4))} are here." for _ in range(12)]
    sentences += ["It is strong."] * row["positive"] + ["It is weak."] * row["negative"]
    return {
        "date": dt.date(2020, row["month"], 1 + document.number % 28),
        "bank": "Bank of Arcadia",
        "title": f"Speech {document.number}",
        "text": " ".join([*sentences, f"That is the weather in version {document.version} of it."]),
    }


class SparkBackend:
    writes = LOCAL_WRITES

    def __init__(self, directory):
        self.directory = directory
        self.warehouse = directory / "warehouse"

    def write_input(self, documents):
        path = self.directory / f"{compute_digest(documents)}.csv"
        return path if path.exists() else write_rows(path, list(map(format_speech, documents)))

    def run(self, documents, replace, overrides=None):
        settings = ONE_CELL | {"topics.k": [3], "dtm.max_df": 1.0} | (overrides or {})
        open_project(self.warehouse, settings).run(self.write_input(documents), replace)

    def update(self, documents, supersede=False):
        open_project(self.warehouse).update(self.write_input(documents), supersede=supersede)

    def remove(self, document):
        self.doc_ids = getattr(self, "doc_ids", {}) | {
            v: k for k, v in self._read_versions().items()
        }
        open_project(self.warehouse).remove(self.doc_ids[document])

    def change_setting(self, overrides, include_index):
        project = open_project(self.warehouse, overrides)
        project.index() if include_index else project.sentiment()

    def label(self, name):
        rows = read_table(self.warehouse, "topics")[["model_id", "topic"]].assign(label=name)
        rows[:1].to_csv(sheet := self.directory / f"{name}.csv", index=False)
        open_project(self.warehouse).label(from_file=sheet)

    def refit(self, include_index=True):
        project = open_project(self.warehouse)
        project.index(refit=True) if include_index else project.sentiment(refit=True)

    def delete_externally(self, document):
        DeltaTable(self.warehouse / "documents").delete(f"title = 'Speech {document.number}'")

    def read_model(self):
        return read_table(self.warehouse, "topic_terms")["weight"].tolist()

    def update_with_bad_input(self):
        (empty := self.directory / "empty").mkdir(exist_ok=True)
        open_project(self.warehouse).update(empty)

    def read_manifest(self):
        return parse_manifest((self.warehouse / "_cbtext.json").read_bytes(), "")

    def read_documents(self):
        return sorted(self._read_versions().values())

    def read_fresh_tables(self):
        """Return the documents in each table that a reader finds fresh."""
        project = open_project(self.warehouse)
        tables = {}
        with suppress(UserError):
            versions = _parse_versions(project.show("documents", limit=1000))
            tables["documents"] = sorted(versions.values())
            for name in _DOCUMENT_TABLES:
                where = "topic = 0" if name == "document_topics" else None
                with suppress(UserError):
                    rows = project.show(name, where=where, columns="doc_id", limit=1000)
                    tables[name] = sorted(versions[row["doc_id"]] for row in rows)
        return tables

    def read_fresh_index(self):
        if open_project(self.warehouse).status()["stages"]["index"] != "fresh":
            return None
        rows = (
            read_table(self.warehouse, "sentiment_index")
            .query("series == 'CBSIw'")
            .dropna(subset="value")
        )
        return dict(zip(pd.to_datetime(rows["month"]).dt.month, rows["value"], strict=True))

    def _read_versions(self):
        return _parse_versions(read_table(self.warehouse, "documents").to_dict("records"))
