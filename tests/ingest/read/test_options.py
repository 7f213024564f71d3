import pandas as pd
import pytest

from cbtext_spark.ingest.read.options import (
    ReadOptions,
    SourceOptions,
    merge_source_rows,
    resolve_source_options,
)
from cbtext_spark.io.filesystem import FileInfo

BASE, ECB, NEW = (FileInfo(name, 1, 1) for name in ("/base.csv", "/ecb.zip", "/new.csv"))
FED_OPTIONS = ReadOptions(bank="Fed")
SOURCES = merge_source_rows(
    pd.DataFrame(columns=["source", "size", "modified", "settings"]),
    [BASE, ECB],
    SourceOptions(FED_OPTIONS, {ECB.uri: ReadOptions(bank="ECB")}),
)


@pytest.mark.parametrize(
    "files, bank, can_correct, expected",
    [
        ([BASE, ECB, NEW], None, True, ["Fed", "ECB", "Fed"]),
        ([ECB._replace(size=2)], None, True, ["ECB"]),
        ([BASE, ECB], "FRB", True, ["FRB", "ECB"]),
        ([ECB], "BoE", True, ["BoE"]),
        ([ECB], "BoE", False, ["ECB"]),
        ([ECB._replace(modified=2)], "BoE", False, ["BoE"]),
        ([BASE, NEW], "BoE", True, ["Fed", "BoE"]),
    ],
)
def test_a_file_keeps_its_bank_unless_it_changed_or_is_corrected(
    files, bank, can_correct, expected
):
    options = resolve_source_options(
        files,
        SOURCES,
        ReadOptions(bank=bank or "Fed"),
        ["bank"] if bank else [],
        FED_OPTIONS if can_correct else None,
    )
    assert [options.get_options(f"{file.uri}!member.txt").bank for file in files] == expected
