"""The warehouse's speakers, of documents and of turns, each under one name."""

from dataclasses import dataclass

import pandas as pd

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.io.auxiliary_tables import read_auxiliary_table
from cbtext_spark.runner.context import RunContext
from cbtext_spark.text.speakers import is_placeholder, parse_name, unify_speakers
from cbtext_spark.text.turns import QUESTION, parse_turns


@dataclass(frozen=True)
class Speakers:
    names: dict[tuple[str, str], str]  # by bank and spelling
    turns: pd.DataFrame  # the distinct doc_id, speaker and section of turns, with the `name`

    def get_names(self, rows: pd.DataFrame) -> pd.Series:
        """Return the one name of the `speaker` in each of `rows`, which also have `bank`."""
        pairs = zip(rows["bank"].tolist(), rows["speaker"].tolist(), strict=True)
        return pd.Series(list(map(self.names.get, pairs)), rows.index, "str")


def read_speakers(context: RunContext) -> Speakers:
    key = f"speakers of {context.manifest.corpus_id}"
    if key not in context.cache:
        context.cache[key] = _unify_stored_speakers(context)
    speakers: Speakers = context.cache[key]
    return speakers


def _unify_stored_speakers(context: RunContext) -> Speakers:
    columns = ["doc_id", "bank", "date", "speaker", "turns"]
    documents = context.warehouse.read_pandas(DOCUMENTS, columns)
    keys = {
        (doc_id, turn.speaker, turn.section): None
        for doc_id, content in documents[["doc_id", "turns"]].dropna().to_numpy()
        for turn in parse_turns(content)
    }
    turns = pd.DataFrame(list(keys), columns=["doc_id", "speaker", "section"], dtype="str")
    turns = turns.merge(documents[["doc_id", "bank", "date"]], "left", "doc_id")
    is_question = turns["section"] == QUESTION
    named = pd.concat([documents, turns[~is_question]]).dropna(subset="speaker")
    uses = zip(*(named[name].tolist() for name in ("bank", "speaker", "date")), strict=True)
    names = unify_speakers(
        [(bank, name, date.year) for bank, name, date in uses if not is_placeholder(name)],
        _read_speaker_aliases(context),
    )
    unified = Speakers(names, turns).get_names(turns).mask(is_question, turns["speaker"])
    return Speakers(names, turns.assign(name=unified))


def _read_speaker_aliases(context: RunContext) -> dict[str, str]:
    if (path := context.settings.names.speaker_aliases) is None:
        return {}
    columns = {"speaker": "speaker name", "alias": "alias aliases"}
    rows = read_auxiliary_table(path, columns, list(columns)).dropna()
    return dict(zip([*rows["speaker"], *rows["alias"]], [*rows["speaker"]] * 2, strict=True))


def resolve_speaker(context: RunContext, documents: pd.DataFrame, speaker: str) -> str:
    aliases = {parse_name(a): name for a, name in _read_speaker_aliases(context).items()}
    name = parse_name(aliases.get(parse_name(speaker), speaker))
    known = {option: parse_name(option) for option in documents["speaker"].dropna().unique()}
    matches = [option for option, other in known.items() if other == name and name.given] or [
        option
        for option, other in known.items()
        if name.is_abbreviation_of(other) or other.given and other.is_abbreviation_of(name)
    ]
    if not matches:
        raise UserError(f"No selected document is by '{speaker}'. {suggest_name(speaker, known)}")
    if matches[1:]:
        raise UserError(f"--speaker '{speaker}' may be any of: {'; '.join(sorted(matches))}.")
    return str(matches[0])
