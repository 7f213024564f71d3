"""Loading of `Settings` from a preset, a TOML file, stored values and overrides."""

import hashlib
import tomllib
from collections.abc import Callable, Iterable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cbtext_spark.config.settings import Section, Settings
from cbtext_spark.errors import UserError, suggest_name

PRESETS = ("default", "paper")


class MissingFileError(UserError):
    """A setting names a file that does not exist, and of which the warehouse has no copy."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"A setting names {path}, which is not a file. Give its path with --set.")


def load_settings(
    config: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    stored: Mapping[str, Any] | None = None,
) -> Settings:
    """Return `stored` settings, replaced by `config` and then updated by `overrides`.

    The stored `input` section is kept, except for the keys that `config` sets.
    """
    values = dict(stored or {})
    if config is not None:
        values = _merge_settings({"input": values.get("input", {})}, _read_config(str(config)))
    for key, value in (overrides or {}).items():
        values = _set_nested_key(values, key.split("."), value)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise UserError(
            " ".join(_format_validation_error(error_details) for error_details in error.errors())
        ) from None


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """Parse `key=TOML_VALUE` assignments; an empty value becomes None, which restores the default."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UserError(f"--set {assignment}: write it as key=value, such as topics.k=[10,20].")
        try:
            overrides[key] = tomllib.loads(f"value = {value}")["value"] if value else None
        except tomllib.TOMLDecodeError:
            overrides[key] = value  # an unquoted string: the shell removed its quotes
    return overrides


def hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def replace_setting_files[T](value: T, replace_path: Callable[[Path], Path]) -> T:
    """Return the settings, or the one setting, `value` with `replace_path` applied to each file."""
    result: Any = value
    if isinstance(value, Path):
        result = replace_path(value)
    elif isinstance(value, list):
        result = [replace_setting_files(item, replace_path) for item in value]
    elif isinstance(value, Section):
        changes = {name: replace_setting_files(item, replace_path) for name, item in value}
        result = value.model_copy(update=changes)
    return result


def list_setting_files(value: object) -> list[Path]:
    """Return the files that the settings, or the one setting, `value` names."""
    if isinstance(value, Section):
        value = [item for _, item in value]
    if isinstance(value, list):
        return [path for item in value for path in list_setting_files(item)]
    return [value] if isinstance(value, Path) else []


def fingerprint_settings(section: Section, *, exclude: Iterable[str] = ()) -> dict[str, Any]:
    """Return the values of `section` for hashing, with each file replaced by its content hash."""

    def fingerprint_value(value: Any) -> Any:
        if isinstance(value, list):
            return [
                (item.stem, fingerprint_value(item)) if isinstance(item, Path) else item
                for item in value
            ]
        if not isinstance(value, Path):
            return value
        if not value.is_file():
            raise MissingFileError(value)
        return hash_file(value)

    fields = type(section).model_fields
    return {
        name: fingerprint_value(value)
        for name, value in section.model_dump(exclude=set(exclude)).items()
        if value or fields[name].json_schema_extra != {"is_feature": True}
    }


def _read_config(config: str) -> dict[str, Any]:
    source = (
        files(__package__) / "presets" / f"{config}.toml" if config in PRESETS else Path(config)
    )
    try:
        values = tomllib.loads(source.read_text(encoding="utf-8-sig"))
    except OSError:
        raise UserError(
            f"--config {config} is neither a file nor a preset ({', '.join(PRESETS)})."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{config} is not valid TOML in UTF-8: {error}.") from None
    preset = values.pop("preset", None)
    if preset is not None and preset not in PRESETS:
        raise UserError(
            f"{config}: unknown preset '{preset}'. {suggest_name(str(preset), PRESETS)}"
        )
    return _merge_settings(_read_config(preset), values) if preset else values


def _merge_settings(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        is_nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge_settings(base[key], value) if is_nested else value
    return merged


def _set_nested_key(values: Any, path: list[str], value: Any) -> dict[str, Any]:
    changed = dict(values) if isinstance(values, dict) else {}
    if path[1:]:
        changed[path[0]] = _set_nested_key(changed.get(path[0]), path[1:], value)
    elif value is None:
        changed.pop(path[0], None)
    else:
        changed[path[0]] = value
    return changed


def list_setting_fields(section: type[Section] = Settings, prefix: str = "") -> dict[str, Any]:
    """Return the pydantic field of each setting, by dotted key."""
    fields = {}
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            fields |= list_setting_fields(type(field.default), f"{prefix}{name}.")
        else:
            fields[prefix + name] = field
    return fields


def _format_validation_error(details: Any) -> str:
    path = [str(part) for part in details["loc"] if not isinstance(part, int) and part != "[key]"]
    if details["type"] != "extra_forbidden":
        cause = details["msg"].removeprefix("Value error, ")
        value = "" if isinstance(details["input"], dict) else f" = {details['input']!r}"
        return f"Setting {'.'.join(path)}{value}: {cause}."
    if isinstance(details["input"], dict):
        path += list(details["input"])[:1]
    key = ".".join(path)
    return f"Unknown setting '{key}'. {suggest_name(key, list_setting_fields())}"
