import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from cbtext_spark.spark.jars import get_cache_directory
from tests import support

# The user may read every file, since the interpreter may be in root's home, and owns none.
AS_NOBODY = """--reuid=65534 --regid=65534 --clear-groups --inh-caps=+dac_read_search
    --ambient-caps=+dac_read_search""".split()


def test_the_main_job_needs_no_root_and_no_writable_install(spark, speeches_csv):
    if os.geteuid():
        pytest.skip("only root can run a command as another user")
    setpriv = [support.find_program("setpriv"), *AS_NOBODY]
    assert subprocess.run([*setpriv, "touch", support.ROOT / "cbtext_spark"]).returncode
    with TemporaryDirectory() as directory:
        Path(directory).chmod(0o777)
        options = [f"--set={key}={value}" for key, value in support.ONE_CELL.items()]
        process = subprocess.run(
            [
                *setpriv,
                *support.CBTEXT,
                "run",
                speeches_csv,
                "--set=topics.noise_seeds=1",
                *options,
            ],
            cwd=directory,
            env=os.environ | {"HOME": "/nonexistent", "CBTEXT_CACHE": str(get_cache_directory())},
            capture_output=True,
            text=True,
        )
        assert process.returncode == 0, process.stderr[-5000:]
        support.assert_tables_match_documents(warehouse := Path(directory, "warehouse"), 432)
        assert warehouse.stat().st_uid == 65534
