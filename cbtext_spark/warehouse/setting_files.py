"""The warehouse's copies of the files that its settings name, such as themes and masks."""

from collections.abc import Collection
from pathlib import Path

from cbtext_spark.config.loading import hash_file, list_setting_files, replace_setting_files
from cbtext_spark.config.settings import Settings
from cbtext_spark.warehouse.warehouse import Warehouse

SETTINGS_DIRECTORY = "_settings"


def store_setting_files(
    warehouse: Warehouse, settings: Settings, renewed_paths: Collection[Path]
) -> None:
    """Copy each file of `settings` that has no copy yet, or is in `renewed_paths`."""
    previous_digests = warehouse.manifest.setting_files
    digests = {}
    for path in list_setting_files(settings):
        digest = previous_digests.get(str(path))
        if path.is_file() and (digest is None or path in renewed_paths):
            digest = hash_file(path)
            uri = f"{warehouse.root}/{SETTINGS_DIRECTORY}/{digest}"
            if not warehouse.filesystem.exists(uri):
                warehouse.filesystem.write_bytes(uri, path.read_bytes())
        if digest:
            digests[str(path)] = digest
    warehouse.manifest.setting_files = digests


def list_edited_files(warehouse: Warehouse) -> list[Path]:
    """Return the files whose content differs from the warehouse's copy."""
    digests = {Path(path): digest for path, digest in warehouse.manifest.setting_files.items()}
    return [path for path in digests if path.is_file() and hash_file(path) != digests[path]]


def restore_setting_files(
    warehouse: Warehouse, settings: Settings, renewed_paths: Collection[Path], directory: Path
) -> Settings:
    """Return `settings` with the warehouse's copy in place of each file that moved or changed.

    The copies are written to `directory`. A file in `renewed_paths` is used as it is, if it exists.
    """

    def locate_content(path: Path) -> Path:
        digest = warehouse.manifest.setting_files.get(str(path))
        if not digest or (path.is_file() and (path in renewed_paths or hash_file(path) == digest)):
            return path
        copy = directory / digest / path.name  # the name gives the format, and names a lexicon
        copy.parent.mkdir(exist_ok=True)
        uri = f"{warehouse.root}/{SETTINGS_DIRECTORY}/{digest}"
        copy.write_bytes(warehouse.filesystem.read_bytes(uri))
        return copy

    return replace_setting_files(settings, locate_content)
