"""Conversion of manifests of earlier format versions, in memory.

Readers use the converted manifest as it is. The first writer also migrates the tables, and commits
both together (see `cbtext_spark.upgrade`).
"""

import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.warehouse.manifest import FORMAT_VERSION, Manifest

Json = dict[str, Any]

_V1_DEPENDENCIES = {
    **dict.fromkeys(["sentiment", "tokenize", "measure", "frequencies"], ("ingest",)),
    **dict.fromkeys(["classify", "entities", "embed"], ("ingest",)),
    "dtm": ("tokenize",),
    "grid": ("dtm",),
    "topics": ("grid", "dtm"),
    "labels": ("topics",),
    "index": ("sentiment", "labels"),
    "regress": ("index",),
    "zipf": ("tokenize", "dtm"),
    "similar": ("tokenize",),
}


def parse_manifest(content: bytes | None, root: str) -> Manifest:
    """Return the manifest in `content`, converted to the current format; an empty one for None."""
    if content is None:
        return Manifest()
    stored = json.loads(content)
    if stored["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{root} has format version {stored['format_version']}, and this release "
            f"reads up to {FORMAT_VERSION}. Upgrade cbtext-spark."
        )
    for version in range(stored["format_version"], FORMAT_VERSION):
        stored = _MANIFEST_MIGRATIONS[version](stored)
    return Manifest.model_validate(stored)


def _fingerprint_v1_settings(manifest: Json) -> Json:
    """Return what release 0.1.0 hashed into each stage's key."""

    def hash_file(name: str | None) -> str | None:
        is_file = name is not None and Path(name).is_file()
        return hashlib.sha256(Path(str(name)).read_bytes()).hexdigest() if is_file else name

    def hash_files(section: Json) -> Json:
        return {k: hash_file(v) if k.endswith("_file") else v for k, v in section.items()}

    settings = manifest["settings"]
    topics = settings["topics"]
    lexicon = settings["index"]["lexicon"]
    lexicons = [
        name if name == "uncertainty" else (Path(name).stem, hash_file(name))
        for name in settings["sentiment"]["lexicons"]
    ]
    classifier = manifest["classifiers"].get(lexicon)
    return {
        "sentiment": hash_files(settings["sentiment"]) | {"lexicons": lexicons},
        "tokenize": settings["tokens"],
        "dtm": (settings["dtm"], topics["per_bank"] and topics["min_documents"]),
        "grid": topics,
        "labels": (hash_files(settings["labels"]), manifest["own_labels"]),
        "index": (lexicon, classifier and " ".join(f"{k}={v!r}" for k, v in classifier.items())),
    }


def _migrate_from_v1(manifest: Json) -> Json:
    """Keep each stage record that was fresh, for the runner to recompute its keys."""
    records = manifest["stages"]
    fingerprints = _fingerprint_v1_settings(manifest)
    settings = manifest["settings"]
    is_interrupted = bool(manifest["unfinished_update"])

    def is_fresh(name: str) -> bool:
        if name == "ingest":
            return name in records  # `documents` is the system of record
        dependencies = _V1_DEPENDENCIES[name]
        if name not in records or not all(map(is_fresh, dependencies)):
            return False
        if name == "index" and is_interrupted:
            return True
        ids = [records[dependency]["id"] for dependency in dependencies]
        key = compute_digest(name, fingerprints.get(name), ids)
        return records[name]["status"] == "done" and records[name]["key"] == key

    stages = {}
    for name, record in records.items():
        models = {"classify": manifest["classifiers"], "embed": manifest["embeddings"]}.get(name)
        for record_name in [name] if models is None else [f"{name}:{model}" for model in models]:
            is_complete = record["status"] == "done" and not is_interrupted
            stages[record_name] = {
                "fit_key": None if is_fresh(name) else "",
                "state_id": record["id"],
                "result_id": record["id"],
                "corpus_id": "" if is_complete else None,
                "update_count": len(manifest["updates"]),
                "summary": record["summary"] if is_fresh(name) else {},
            }
    if is_interrupted and not stages["index"]["summary"]:  # keeps its frozen parameters
        stages["index"]["summary"] = {"latest": [], "vintage": 0}
    return {
        "settings": settings | {"labels": settings["labels"] | {"rule": "topics"}},
        "user_labels": manifest["own_labels"],
        "classifiers": {
            name: model_record | {"polar_classes": model_record["sides"]}
            for name, model_record in manifest["classifiers"].items()
        },
        "embeddings": {
            name: model_record | {"token_settings": model_record["terms"]}
            for name, model_record in manifest["embeddings"].items()
        },
        "tagger": manifest["tagger"] and {"source": manifest["tagger"]},
        "stages": stages,
        "unlogged_runs": manifest["unlogged_runs"],
        "format_version": 1,  # until a writer has migrated the tables
    }


_MANIFEST_MIGRATIONS: dict[int, Callable[[Json], Json]] = {
    1: _migrate_from_v1,
    2: lambda manifest: manifest,  # format 3 only adds fields
}
