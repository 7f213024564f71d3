import shutil
import signal
import subprocess

from cbtext_spark.spark.launch import limit_start_time
from tests.servers import run_process


def test_only_a_jvm_that_started_in_the_block_is_killed(tmp_path):
    java = shutil.copy(shutil.which("sleep"), tmp_path / "java")
    with run_process([java, 60]) as earlier:
        with limit_start_time(1):
            assert subprocess.run([java, "60"]).returncode == -signal.SIGKILL
        assert earlier.poll() is None
