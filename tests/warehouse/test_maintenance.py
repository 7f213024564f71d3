import os
import re
import time
from pathlib import Path

import pandas as pd
import pytest
from deltalake import DeltaTable

from cbtext_spark import demo
from tests.support import assert_frames_equal, open_project, read_table


@pytest.mark.slow
def test_compact_keeps_every_row(spark, tmp_path):
    rows = pd.DataFrame(demo.generate_speeches())
    project = open_project(tmp_path)
    project.ingest(rows[:20]), project.sentiment(), project.update(rows[20:25])
    tables = {name: read_table(tmp_path, name) for name in ("documents", "document_sentiment")}
    sizes = project.compact(keep_hours=0)
    assert sizes["files"] < sizes["files_before"]
    for name, expected in tables.items():
        assert_frames_equal(expected, read_table(tmp_path, name))
        assert project.table(name).count() == 25
    stages = project.status()["stages"]
    assert stages["ingest"] == stages["sentiment"] == "fresh"


@pytest.mark.slow
def test_keep_hours_above_a_week_keeps_old_versions(spark, tmp_path):
    rows = demo.generate_speeches()[:4]
    project = open_project(tmp_path / "warehouse")
    project.ingest(pd.DataFrame(rows))
    project.ingest(pd.DataFrame(rows[:2]), replace=True)
    table = tmp_path / "warehouse/documents"
    commit = table / f"_delta_log/{1:020}.json"  # backdate the replacement by 20 days
    deleted_at = int((time.time() - 20 * 86_400) * 1000)
    commit.write_text(
        re.sub(r'("deletionTimestamp":)\d+', rf"\g<1>{deleted_at}", commit.read_text())
    )
    old_files = DeltaTable(table, version=0).file_uris()
    for path in old_files:
        os.utime(path, (0, 0))
    project.compact(keep_hours=30 * 24)
    assert len(read_table(tmp_path / "warehouse", "documents", version=0)) == 4
    project.compact(keep_hours=10 * 24)
    assert not any(Path(path).exists() for path in old_files)
    assert project.status()["stages"]["ingest"] == "fresh"
