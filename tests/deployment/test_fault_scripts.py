import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.integration
@pytest.mark.parametrize("name", ["faults", "outages"])
def test_the_script_passes(name):
    command = [sys.executable, "-m", f"tests.deployment.{name}"]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stdout[-2000:] + process.stderr[-5000:]
