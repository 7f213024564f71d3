"""Ingesting 5,000 PDFs of real speeches, on one core and on two."""

import os
import shutil
import textwrap
from itertools import batched
from typing import Any

import pandas as pd

from benchmarks.setup import CBTEXT, FED, WORK_DIRECTORY, profile_command, read_table

_FILE_COUNT = 5000
_PAGE_LINES = 55


def build_pdf(lines: list[str]) -> bytes:
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in batched(lines, _PAGE_LINES, strict=False):
        escaped = (line.replace("\\", " ").replace("(", r"\(").replace(")", r"\)") for line in page)
        content = (
            "BT /F 10 Tf 13 TL 50 800 Td " + " ".join(f"({line}) '" for line in escaped) + " ET"
        )
        objects += [
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents {len(objects) + 1} 0 R"
            " /Resources << /Font << /F 3 0 R >> >> >>",
        ]
    pages = [f"{number} 0 R" for number in range(5, len(objects) + 1, 2)]
    objects[1] = f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(pages)}] >>"
    body = "%PDF-1.4\n"
    index = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        index += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    trailer = f"trailer << /Root 1 0 R /Size {len(objects) + 1} >>\nstartxref\n{len(body)}\n%%EOF"
    return (body + index + trailer).encode("ascii", "replace")


def run_benchmark() -> dict[str, Any]:
    (directory := WORK_DIRECTORY / "pdfs").mkdir(parents=True, exist_ok=True)
    texts = pd.read_parquet(FED).query("kind == 'speech'")["text"]
    bodies = [textwrap.wrap(text, 100, break_on_hyphens=False) for text in texts[:500]]
    for number, date in enumerate(pd.date_range("2000-01-01", periods=_FILE_COUNT)):
        byline = (
            f"Speech by Mr A B Speaker, Governor of the Bank of Canada, Ottawa, {date:%d %B %Y}."
        )
        (directory / f"{number}.pdf").write_bytes(
            build_pdf([byline, *bodies[number % len(bodies)]])
        )
    allowed = sorted(os.sched_getaffinity(0))
    seconds = {}
    for core_count in (2, 2, 1):  # the first run fills the caches of numba and the file system
        shutil.rmtree(warehouse := WORK_DIRECTORY / "pdf_warehouse", ignore_errors=True)
        os.sched_setaffinity(0, allowed[:core_count])
        seconds[core_count] = profile_command([*CBTEXT, "ingest", directory, "-w", warehouse])[
            "seconds"
        ]
    document_count = len(read_table(warehouse, "documents", ["doc_id"]))
    return {"documents": document_count, "seconds": seconds, "ratio": seconds[1] / seconds[2]}
