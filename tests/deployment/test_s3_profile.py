import os
import subprocess
import sys

from tests.deployment.namespaces import open_network_namespace
from tests.support import ROOT

# It runs where only loopback exists, since a client without credentials would try other hosts.
SCRIPT = """
import json, os, sys
from pathlib import Path
from tests import servers, support
warehouse, home = map(Path, sys.argv[1:])
with servers.start_object_store(home) as (keys, client):
    for path in filter(Path.is_file, warehouse.rglob("*")):
        client.upload_file(str(path), "speeches", f"w/{path.relative_to(warehouse)}")
    login = [f"{name.lower()}={keys.pop(name)}" for name in list(keys) if "ACCESS_KEY" in name]
    (home / ".aws").mkdir()
    (home / ".aws/credentials").write_text("\\n".join(["[feed]", *login]))
    environment = os.environ | keys | {"HOME": str(home), "AWS_PROFILE": "feed"}
    options = ["-w", "s3a://speeches/w", "--result-file", "s3a://speeches/result"]
    process = support.run_cbtext("show", "topics", *options, env=environment)
    assert process.returncode == 0, process.stderr
    print(len(json.load(client.get_object(Bucket="speeches", Key="result")["Body"])["rows"]))
"""


def test_a_reader_takes_its_credentials_from_a_profile(demo_warehouse, tmp_path):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with open_network_namespace() as prefix:
        command = [*prefix, sys.executable, "-c", SCRIPT, demo_warehouse, tmp_path]
        process = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert process.stdout == "4\n", process.stderr
