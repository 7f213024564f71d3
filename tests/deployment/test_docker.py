import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, find_program


@pytest.mark.integration
def test_the_docker_files_are_valid():
    subprocess.run(
        [find_program("hadolint", Path(sys.executable).parent), ROOT / "docker/Dockerfile"],
        check=True,
    )
    for profile, services in (("single", {"cbtext"}), ("cluster", {"master", "worker", "submit"})):
        command = [
            find_program("docker-compose"),
            "-f",
            ROOT / "docker/compose.yaml",
            "--profile",
            profile,
        ]
        config = subprocess.check_output(
            [*command, "config", "--format", "json"], env=os.environ | {"DATA": "/srv"}
        )
        assert set(json.loads(config)["services"]) == services
