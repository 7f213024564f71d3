import subprocess
import sys

import pytest

from tests.support import run_cbtext


@pytest.mark.integration
@pytest.mark.parametrize(
    "arguments, message",
    [
        (["missing.csv"], "Nothing is at"),
        (["{}", "--set", "topics.engin=1"], "Did you mean 'topics.engine'"),
        (["{}", "--set", "topics.k=[]"], "the grid is empty"),
        (["{}", "--config", "papr"], "neither a file nor a preset"),
    ],
)
def test_bad_settings_exit_with_2_and_write_nothing(tmp_path, speeches_csv, arguments, message):
    process = run_cbtext(
        "run", *(a.format(speeches_csv) for a in arguments), "-w", tmp_path / "new"
    )
    assert process.returncode == 2
    assert message in process.stderr
    assert len(process.stderr.splitlines()) == 1
    assert not (tmp_path / "new").exists()


def test_help_loads_no_spark():
    script = "import sys; from cbtext_spark.cli import app; app(['--help'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "typer" in loaded
    assert not {"pyspark", "pandas", "numba"} & set(loaded)


def test_commands_that_only_read_start_their_own_session(demo_warehouse, speeches_csv, tmp_path):
    explained = run_cbtext(
        "explain", "--bank", "Bank of Arcadia", "--month", "2020-03", "-w", demo_warehouse
    )
    assert "CBSIw of Bank of Arcadia in 2020-03 is -" in explained.stdout, explained.stderr
    dry = run_cbtext("ingest", speeches_csv, "--dry-run", "-w", tmp_path / "none")
    assert "432 documents kept" in dry.stdout, dry.stderr
