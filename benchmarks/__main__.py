"""python -m benchmarks [NAME ...]: each writes benchmarks/results/NAME.json; no name runs all."""

import json
import subprocess
import sys
from importlib import import_module

from benchmarks.setup import RESULTS, describe_machine

NAMES = """job cluster release scale pdfs robustness labels topics stance metadata turns notes growth fits
    classifiers audit toolbox""".split()

if len(sys.argv) != 2:  # each in a process of its own, so none inherits a warm JVM
    for name in sys.argv[1:] or NAMES:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
else:
    result = import_module(f"benchmarks.{sys.argv[1]}").run_benchmark() | {
        "machine": describe_machine()
    }
    RESULTS.mkdir(exist_ok=True)
    text = json.dumps(
        json.loads(json.dumps(result), parse_float=lambda x: float(f"{float(x):.4g}")), indent=1
    )
    (RESULTS / f"{sys.argv[1]}.json").write_text(text + "\n")
    print(text)
