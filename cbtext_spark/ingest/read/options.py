"""The settings that each input file is read with, which are kept in the `sources` table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache

import pandas as pd

from cbtext_spark.config.settings import InputSettings, Role, Section
from cbtext_spark.io.filesystem import FileInfo
from cbtext_spark.text.dates import Order

# These apply only to a record that does not decide the value, so they cannot change a document.
_FALLBACK_KEYS = ("bank", "date_order")


class ReadOptions(Section):
    """The settings of `input` that determine how a file is read."""

    bank: str | None = None
    columns: dict[Role, str] = {}
    encoding: str | None = None
    date_order: Order | None = None
    audio_model: str | None = None

    @classmethod
    def from_settings(cls, settings: InputSettings) -> ReadOptions:
        return cls(**settings.model_dump(include=set(cls.model_fields)))


@dataclass(frozen=True)
class SourceOptions:
    """The options of each source: `default`, unless its file is in `by_uri`."""

    default: ReadOptions = ReadOptions()
    by_uri: dict[str, ReadOptions] = field(default_factory=dict)
    unchanged_uris: frozenset[str] = frozenset()  # files that are read again exactly as before

    def get_options(self, source: str) -> ReadOptions:
        return self.by_uri.get(find_file_uri(source, self.by_uri) or "", self.default)


def find_file_uri(source: str, uris: Collection[str]) -> str | None:
    """Return the entry of `uris` that is `source`, or the archive that contains it."""
    while source and source not in uris:
        source = source.rpartition("!")[0]
    return source or None


def list_changed_files(files: Sequence[FileInfo], sources: pd.DataFrame) -> set[str]:
    """Return the URIs of the `files` that are new, or differ from their row in `sources`."""
    unchanged = set(zip(sources["source"], sources["size"], sources["modified"], strict=True))
    return {file.uri for file in files if file not in unchanged}


def resolve_source_options(
    files: Sequence[FileInfo],
    sources: pd.DataFrame,
    options: ReadOptions,
    overridden_keys: Collection[str],
    previous_default: ReadOptions | None,
) -> SourceOptions:
    """Return the options of each of `files`: its stored ones, or `options` for a new file.

    `sources` has the files that have stored documents. One of `overridden_keys` replaces a stored value
    if the file changed, or if the command corrects it. `previous_default` is None for a command
    that cannot correct documents. Otherwise a command on unchanged files corrects those that were
    read with the previous default, or all of them if they agree.
    """
    parse_options = cache(ReadOptions.model_validate_json)
    stored_json = dict(zip(sources["source"], sources["settings"], strict=True))
    stored = {f.uri: parse_options(stored_json[f.uri]) for f in files if f.uri in stored_json}
    changed = list_changed_files(files, sources)
    keys = [key for key in ReadOptions.model_fields if key in overridden_keys]
    is_unanimous = {key: len({repr(getattr(o, key)) for o in stored.values()}) == 1 for key in keys}

    def is_replaced(uri: str, key: str) -> bool:
        value = getattr(stored[uri], key)
        if uri in changed or value is None and key in _FALLBACK_KEYS:
            return True
        if previous_default is None or changed:
            return False
        return is_unanimous[key] or value == getattr(previous_default, key)

    resolved = {
        uri: file_options.model_copy(
            update={key: getattr(options, key) for key in keys if is_replaced(uri, key)}
        )
        for uri, file_options in stored.items()
    }
    return SourceOptions(
        options,
        {uri: file_options for uri, file_options in resolved.items() if file_options != options},
        frozenset(uri for uri in stored if uri not in changed and resolved[uri] == stored[uri]),
    )


def merge_source_rows(
    sources: pd.DataFrame, files: Sequence[FileInfo], options: SourceOptions
) -> pd.DataFrame:
    """Return the rows of `sources` after reading `files` with `options`."""
    rows = pd.DataFrame(
        [(*file, options.get_options(file.uri).model_dump_json()) for file in files],
        columns=["source", "size", "modified", "settings"],
    )
    earlier = sources[~sources["source"].isin(rows["source"])]
    return pd.concat([earlier[rows.columns], rows]) if len(rows) else earlier
