import csv
import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable

from cbtext_spark.api import SummaryProject
from cbtext_spark.pipeline import TABLES

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("CBTEXT_DATA", ROOT.parent / "shared" / "data"))
CBTEXT = [sys.executable, "-m", "cbtext_spark"]
FED = "Board of Governors of the Federal Reserve System"
TRANSCRIPT = """Ida Okoro: Growth is strong, and the outlook has improved. Progress is good.
Sam Penn, Daily Post: Is the tariff a failure, with losses, defaults and a crisis to come?
Ida Okoro: The tariff is a problem, but firms are strong and profitable.
Ada Quill, Evening Post: Do you fear a severe recession?
Omar Varga: I see weak orders, and some losses. Bankruptcies are rare in most of the country,
though we shall have to watch the figures over the summer and into the autumn of the coming year."""
ONE_CELL = {
    "topics.engine": "fanout",
    "topics.k": [4],
    "topics.alpha": [0.11],
    "topics.beta": [0.11],
}


def skip_or_fail(reason):
    (pytest.fail if os.environ.get("CBTEXT_REQUIRE_TOOLS") else pytest.skip)(reason)


def open_project(warehouse, settings=None):
    """Return a project whose methods return summaries, which saves reading a table."""
    return SummaryProject(warehouse, settings=settings, quiet=True)


def get_data_path(name):
    if not (DATA / name).exists():
        skip_or_fail(f"the real data ({name}) is not here; set CBTEXT_DATA")
    return DATA / name


def find_program(name, *directories):
    path = shutil.which(name, path=os.pathsep.join([*map(str, directories), os.environ["PATH"]]))
    if not path:
        skip_or_fail(f"{name} is not installed")
    return path


def find_spacy_pipeline():
    if not (configs := list(ROOT.glob(".tools/spacy/**/en_core_web_sm-*/config.cfg"))):
        skip_or_fail("en_core_web_sm is not installed in .tools/spacy")
    return configs[0].parent


def extract_warehouse(directory, format_version):
    """Extract the fixture that the release of `format_version` wrote, and return its path."""
    with tarfile.open(ROOT / f"tests/fixtures/warehouse-format-{format_version}.tar.xz") as archive:
        archive.extractall(directory)
    return directory / "warehouse"


def read_table(warehouse, name, **options):
    """Read a table with the deltalake package, since every table must open without Spark."""
    rows = DeltaTable(f"{warehouse}/{name}", **options).to_pyarrow_table().to_pandas()
    return rows.sort_values(list(TABLES[name].key), ignore_index=True)


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def hash_files(directory):
    files = (p for p in Path(directory).rglob("*") if p.is_file() and p.name != "_last_success")
    return {str(path): hashlib.md5(path.read_bytes()).hexdigest() for path in files}


def run_cbtext(*arguments, **options):
    return subprocess.run(
        [*CBTEXT, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def assert_frames_equal(first, second, ignore=(), **options):
    columns = [column for column in first if column not in ignore]
    pd.testing.assert_frame_equal(
        first[columns].reset_index(drop=True), second[columns].reset_index(drop=True), **options
    )


def assert_tables_match_documents(warehouse, document_count):
    """Assert that the index is fresh, and that each table has every document exactly once."""
    assert open_project(warehouse).status()["stages"]["index"] == "fresh"
    documents = read_table(warehouse, "documents")
    assert len(documents) == document_count
    for name in ("tokens", "dtm", "document_sentiment", "index_documents", "document_topics"):
        rows = read_table(warehouse, name)
        rows = rows[rows["topic"] == 0] if "topic" in rows else rows
        assert sorted(rows["doc_id"]) == sorted(documents["doc_id"]), name
    scores = documents.merge(read_table(warehouse, "document_sentiment"), on="doc_id")
    months = scores["date"].map(lambda day: day.replace(day=1))
    index = (
        read_table(warehouse, "sentiment_index").query("series == 'CBSIw'").dropna(subset="value")
    )
    expected = scores.groupby(["bank", months])["net_score"].mean().dropna()
    assert index["value"].tolist() == pytest.approx(expected.tolist())


def assert_equals_warehouse(rows, warehouse):
    """Assert that the `rows` from `demo_pipeline` have the scores and shares of `warehouse`."""
    actual = pd.DataFrame(row.asDict() for row in rows).sort_values("doc_id")
    expected = {
        "tone": read_table(warehouse, "document_sentiment")["net_score"],
        "stance": read_table(warehouse, "document_themes").query("theme == 'all'")["stance"],
        "topicDistribution": read_table(warehouse, "document_topics")["share"],
    }
    for name, values in expected.items():
        assert values.nunique() > 2, name
        np.testing.assert_allclose(np.ravel(actual[name].tolist()), values, atol=1e-5)
