import json
import re
import shlex
import subprocess
import sys

from tests.support import ROOT

# Runs each command line of its argument, and prints their outputs as JSON. Starting a JVM fails.
SCRIPT = """
import contextlib, io, json, sys
import pyspark
from cbtext_spark.cli import app
pyspark.SparkContext._ensure_initialized = None
outputs = []
for arguments in json.loads(sys.argv[1]):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        app(arguments, standalone_mode=False)
    outputs.append(output.getvalue())
print(json.dumps(outputs))
"""


def test_each_question_is_answered_without_a_jvm(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = re.findall(r"(?m)^    cbtext (.*)", (ROOT / "docs/questions.md").read_text())
    commands = list(map(shlex.split, lines))
    for arguments in commands[:3]:
        cli(*arguments)
    result = subprocess.run(
        [sys.executable, "-c", SCRIPT, json.dumps(commands[3:])], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    tone, ranking, sections, climate, search, diff, explain, score, voters, dataset = json.loads(
        result.stdout
    )

    def parse_values(output, theme):
        return [float(value) for value in re.findall(rf"{theme} +(-?\d\.\d+)", output)]

    inflation = parse_values(tone, "inflation")
    attention = parse_values(climate, "climate")
    assert inflation[-1] < min(inflation[:-1])
    assert len(parse_values(tone, "labor_market")) == 6
    assert re.findall(r"Member (\w)", ranking) == ["C", "B", "A"]
    assert re.search(r"prepared .* 72\b", sections)
    assert attention[-1] > 3 * attention[0]
    assert search.count("**transitory**") == 3
    assert "[-These pressures are transitory.-]" in diff
    assert "[-maintain-] {+raise+}" in diff
    assert "elevated (+)" in explain
    assert "Rate decision: a rise; before, a hold." in diff
    assert re.findall(r"(?m)^(yes|no) ", voters) == ["yes", "no"]
    assert "96 rows" in score
    assert "48 rows" in dataset
