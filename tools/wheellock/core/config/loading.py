"""Finds the settings file and turns it into a ``Config``."""

import re
from functools import partial
from pathlib import Path

import msgspec

from wheellock.core.config import Config, Settings
from wheellock.core.config.values import convert_value
from wheellock.core.errors import InputError, UsageError
from wheellock.core.plan import Plan
from wheellock.core.text import TextFile, read_text
from wheellock.core.toml import parse_toml
from wheellock.core.wording import did_you_mean, listing

SETTINGS_FILE = "wheellock.toml"


def load_config(start: Path) -> Config:
    """Use the nearest settings at or above ``start``, without leaving the project or its repository."""
    for folder in (start, *start.parents):
        try:
            if config := _config_in(folder):
                return config
        except InputError as problem:
            found = problem.finding
            raise UsageError("settings", found.message, found.path, found.line, found.fix) from None
        if (folder / ".git").exists() or (folder / "pyproject.toml").exists():
            break
    return Config(start)


def config_after(config: Config, plan: Plan) -> Config:
    """The settings as they will be once the plan is applied."""
    if config.file is None:
        return config
    file = plan.read(config.file)
    document = parse_toml(file)
    return _convert(file, document if file.path.name == SETTINGS_FILE else document["tool"]["wheellock"])


def _config_in(folder: Path) -> Config | None:
    own, shared = folder / SETTINGS_FILE, folder / "pyproject.toml"
    found = []
    if own.is_file():
        file = read_text(own)
        found.append((file, parse_toml(file)))
    # The byte search spares a broken pyproject.toml that has nothing to do with wheellock.
    if shared.is_file() and b"wheellock" in shared.read_bytes().replace(b"\0", b""):
        file = read_text(shared)
        tools = parse_toml(file).get("tool")
        if isinstance(tools, dict) and "wheellock" in tools:
            found.append((file, tools["wheellock"]))
    if len(found) > 1:
        message = "there are settings both here and under [tool.wheellock] in pyproject.toml"
        raise UsageError("settings", message, own, fix="Keep one of the two.")
    return _convert(*found[0]) if found else None


def _convert(file: TextFile, table: object) -> Config:
    root = file.path.parent
    try:
        return Config(root, file.path, msgspec.convert(table, Settings, dec_hook=partial(convert_value, root)))
    except msgspec.ValidationError as problem:
        cause, _, place = str(problem).partition(" - at `$.")
        place = place.rstrip("`")
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
            key, known = unknown[1], _keys_at(place)
            message = f"unknown setting {'.'.join(filter(None, (place, key)))}"
            fix = did_you_mean(key, known) or f"The keys here are {listing(known)}."
        else:
            key = re.sub(r"\[.*?\]", "", place).rpartition(".")[2]
            message, fix = f"{place or 'settings'}: {cause}", "Correct the value; docs/settings.md lists every key."
        raise UsageError("settings", message, file.path, _line_of(file, key), fix) from None


def _keys_at(place: str) -> list[str]:
    import msgspec.inspect as types

    def table_in(kind: types.Type) -> types.StructType:
        if isinstance(kind, types.StructType):
            return kind
        return table_in(kind.value_type if isinstance(kind, types.DictType) else getattr(kind, "item_type"))  # noqa: B009

    table = table_in(types.type_info(Settings))
    for key in filter(None, re.sub(r"\[.*?\]", "", place).split(".")):
        table = table_in(next(field.type for field in table.fields if field.encode_name == key))
    return [field.encode_name for field in table.fields]


def _line_of(file: TextFile, key: str) -> int | None:
    start = max(file.text.find("tool.wheellock"), 0)
    match = re.compile(rf"(?<![\w-]){re.escape(key)}[\"']?\s*[=\]]").search(file.text, start)
    return file.text.count("\n", 0, match.start()) + 1 if match else None
