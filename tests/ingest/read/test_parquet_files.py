import datetime as dt
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbtext_spark.ingest.parse.document import RecordParser
from cbtext_spark.ingest.read import parquet_files
from cbtext_spark.ingest.read.options import ReadOptions, SourceOptions
from cbtext_spark.ingest.read.schema import RAW_RECORD_COLUMNS
from cbtext_spark.text.banks import BankRegistry

TEXT = "Inflation has risen, and we expect that the economy will slow in the year {}."


def open_table(path):
    return parquet_files.open_plain_table(str(path), ReadOptions())


def read_tasks(paths, core_count=1):
    with patch.object(parquet_files, "_MIN_TASK_BYTES", 100):
        tasks = parquet_files.divide_rows(list(map(open_table, paths)), core_count)
    return [
        [
            record
            for part in task
            for record in parquet_files.read_records(part, list(RAW_RECORD_COLUMNS))
        ]
        for task in tasks
    ]


def write_texts(path, row_count, group_rows):
    texts = pa.array([f"text {number}" for number in range(1, row_count + 1)], pa.string())
    pq.write_table(pa.table({"date": texts, "text": texts}), path, row_group_size=group_rows)
    return path


@settings(max_examples=30, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 1300), st.integers(50, 1500)), min_size=1, max_size=3),
    st.integers(1, 9),
)
def test_tasks_have_each_row_once_with_its_number(shapes, core_count):
    with TemporaryDirectory() as directory:
        paths = [write_texts(Path(directory, str(n)), *shape) for n, shape in enumerate(shapes)]
        tasks = read_tasks(paths, core_count)
    assert [(r["source"], r["row"], r["text"]) for task in tasks for r in task] == [
        (str(path), number, f"text {number}")
        for path, (row_count, _) in zip(paths, shapes, strict=True)
        for number in range(1, row_count + 1)
    ]


def test_one_row_group_is_divided_evenly(tmp_path):
    sizes = list(map(len, read_tasks([write_texts(tmp_path / "a.parquet", 2000, 2000)], 2)))
    assert sizes == pytest.approx([250] * 8, abs=1)


@pytest.mark.parametrize("date_type", ["datetime64[ns]", "datetime64[us, Asia/Tokyo]", object])
def test_documents_equal_those_of_the_csv_file(tmp_path, ingest, date_type):
    rows = pd.DataFrame(
        {
            "Date": pd.Series([dt.date(2020, 1, 1), dt.date(2021, 3, 4)]).astype(date_type),
            "Bank": pd.Categorical(["ECB", "BoE"]),
            "Text": [TEXT.format(2020), TEXT.format(2021)],
            "id": [7, 8],
            "voter": [True, False],
            "rate": [2.0, None],
        }
    )
    rows.to_parquet(tmp_path / "a.parquet")
    rows.to_csv(tmp_path / "a.csv", index=False)
    parser = RecordParser(SourceOptions(), BankRegistry())
    actual = [parser(record) for task in read_tasks([tmp_path / "a.parquet"]) for record in task]
    expected = ingest(tmp_path / "a.csv")
    assert [row["date"] for row in actual] == [dt.date(2020, 1, 1), dt.date(2021, 3, 4)]
    assert [row | {"source": ""} for row in actual] == [row | {"source": ""} for row in expected]


def test_empty_row_is_skipped_and_counted(tmp_path):
    pd.DataFrame({"date": ["a", None, "c"], "text": ["a", " ", "c"]}).to_parquet(tmp_path / "a")
    assert [record["row"] for task in read_tasks([tmp_path / "a"]) for record in task] == [1, 3]


@pytest.mark.parametrize(
    "columns",
    [
        {"text": [b"bytes"]},
        {"text": [["a list"]]},
        {"text": ["a"], "own": [{"b": 1}]},
        {"file": ["a"]},
    ],
)
def test_other_tables_are_left_to_the_general_readers(tmp_path, columns):
    pq.write_table(pa.table({"date": ["2020-01-01"], **columns}), tmp_path / "a.parquet")
    assert open_table(tmp_path / "a.parquet") is None


def test_damaged_file_is_left_to_the_general_readers(tmp_path):
    (tmp_path / "a.parquet").write_text("date,text")
    assert open_table(tmp_path / "a.parquet") is None


def test_rows_of_a_damaged_page_are_rejected(tmp_path):
    path = write_texts(tmp_path / "a.parquet", 200, 100)
    with path.open("r+b") as file:
        file.seek(pq.read_metadata(path).row_group(1).column(1).data_page_offset)
        file.write(b"\xff" * 40)
    [task] = parquet_files.divide_rows([open_table(path)], 1)
    *records, rejection = (
        record for part in task for record in parquet_files.read_records(part, RAW_RECORD_COLUMNS)
    )
    assert [record["row"] for record in records] == list(range(1, 101))
    assert (rejection["cause"], rejection["row"]) == ("unreadable", 101)
    assert rejection["reason"].startswith("it is damaged in rows 101 to 200")
