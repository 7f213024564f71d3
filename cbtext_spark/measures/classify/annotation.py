"""The `annotate` command: fills a sheet's empty labels, and resumes from a journal beside it."""

import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Lock

import pandas as pd

from cbtext_spark.hashing import compute_digest
from cbtext_spark.io.table_writers import get_writer, write_frame
from cbtext_spark.measures.classify.labeller import INVALID_ANSWER, Answer, Labeller
from cbtext_spark.measures.classify.sheets import MODEL_PREFIX, read_sheet
from cbtext_spark.runner.progress import ProgressReporter

_MAX_CONSECUTIVE_FAILURES = 5  # of requests, each after its retries


def annotate_sheet(
    path: Path, labeller: Labeller, model: str, concurrency: int, progress: ProgressReporter
) -> dict[str, int]:
    """Label the rows of `path` that have no label, and return the counts of requests and rows."""
    get_writer(path.name)  # an unwritable format fails before any request
    sheet = read_sheet(path)
    texts = sheet["text"][_mark_pending(sheet)].unique()
    keys = {text: compute_digest(labeller.build_request(text)) for text in texts}
    journal_path = path.with_name(f"{path.name}.answers")
    answers = _read_journal(journal_path)
    pending = [text for text in texts if keys[text] not in answers]
    progress.print_message(f"annotate: {len(pending):,} requests to make, to {model}.")
    lock = Lock()
    failure_count = 0  # of consecutive requests

    def request_answer(text: str) -> Answer:
        answer = labeller.label_sentence(text)
        with lock, journal_path.open("a") as journal:
            answers[keys[text]] = answer
            if _has_response(answer):
                journal.write("\n" + json.dumps({keys[text]: answer}))
        return answer

    journal_path.touch()
    try:
        with progress.track_stage("annotate"), ThreadPoolExecutor(concurrency) as executor:
            results = executor.map(request_answer, pending, buffersize=concurrency)
            for count, answer in enumerate(results, 1):
                progress.set_progress(f"{count:,} of {len(pending):,}", count / len(pending))
                failure_count = 0 if _has_response(answer) else failure_count + 1
                if failure_count >= _MAX_CONSECUTIVE_FAILURES:
                    break
    finally:
        by_text = {text: answers[key] for text, key in keys.items() if key in answers}
        sheet = _write_answers(path, by_text, model)
    if request_failures := [
        answer["failure"] for answer in by_text.values() if not _has_response(answer)
    ]:
        raise ConnectionError(
            f"{_mark_pending(sheet).sum():,} rows have no label: {request_failures[0]}"
        )
    labelled_count = int((sheet["label"] != "").sum())
    return {
        "requests": len(pending),
        "labelled": labelled_count,
        "failed": len(sheet) - labelled_count,
    }


def _has_response(answer: Answer) -> bool:
    return bool(answer["label"]) or answer["failure"].startswith(INVALID_ANSWER)


def _mark_pending(sheet: pd.DataFrame) -> pd.Series:
    return (sheet["label"] == "") & (sheet["text"] != "")


def _read_journal(path: Path) -> dict[str, Answer]:
    answers: dict[str, Answer] = {}
    for line in path.read_text().splitlines() if path.exists() else ():
        with suppress(ValueError):  # a kill may have cut the line
            answers |= json.loads(line)
    return answers


def _write_answers(path: Path, answers: dict[str, Answer], model: str) -> pd.DataFrame:
    """Return the sheet, which is read again since a person may have labelled rows meanwhile."""
    sheet = read_sheet(path)
    rows = pd.DataFrame(sheet["text"][_mark_pending(sheet)].map(answers.get).dropna().to_dict()).T
    if len(rows):
        rows["labelled_by"] = (rows["label"] != "").map({True: MODEL_PREFIX + model, False: ""})
        sheet = sheet.assign(**{name: "" for name in rows if name not in sheet})
        sheet.update(rows)
        for name in sheet.columns.intersection(["sentence_index", "probability"]):
            with suppress(ValueError):
                sheet[name] = pd.to_numeric(sheet[name])
        # The new file has neither the formats nor any other sheet of the old one.
        backups = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
        shutil.copy(path, next(backup for backup in backups if not backup.exists()))
        write_frame(path, sheet)
    return sheet
