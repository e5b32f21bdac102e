"""The options that pip-tools and uv take from their own settings files."""

import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from wheellock.core.paths import normal
from wheellock.core.text import read_text
from wheellock.core.toml import parse_toml
from wheellock.locks.files import folders_up_to
from wheellock.locks.formats.command import Command, Option, options_in_table

# Keys of [tool.uv] that `uv pip compile` heeds, beside all of [tool.uv.pip].
_SHARED_UV_KEYS = (
    "environments",
    "exclude-newer",
    "fork-strategy",
    "prerelease",
    "required-environments",
    "resolution",
)


def pip_tools_options(command: Command, folder: Path, root: Path) -> Iterator[Option]:
    """pip-tools looks in the working folder, then beside the sources."""
    named = command.value("config")
    folders = [folder, *(normal(folder / source).parent for source in command.sources)]
    paths = [each / name for each in folders for name in (".pip-tools.toml", "pyproject.toml")]
    for path in [folder / named] if named else paths:
        if table := _table(path, "tool", "pip-tools"):
            yield from options_in_table(table | _table(path, "tool", "pip-tools", "compile"))
            return


def uv_options(command: Command, folder: Path, root: Path) -> Iterator[Option]:
    """uv looks in the working folder, then upwards."""
    named = command.value("config-file")
    paths = [each / name for each in folders_up_to(root, folder / "uv.toml") for name in ("uv.toml", "pyproject.toml")]
    for path in [folder / named] if named else paths:
        keys = ("tool", "uv") if path.name == "pyproject.toml" else ()
        if table := _table(path, *keys):
            shared = {key: table[key] for key in _SHARED_UV_KEYS if key in table}
            yield from options_in_table(shared | _table(path, *keys, "pip"))
            return


def _table(path: Path, *keys: str) -> dict[str, Any]:
    table: Any = _settings_in(path)
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


@cache
def _settings_in(path: Path) -> dict[str, Any]:
    if not os.path.isfile(path):
        return {}
    file = read_text(path)
    has_settings = path.name != "pyproject.toml" or re.search(r"\btool\.\W?(uv|pip-tools)\b", file.text)
    return parse_toml(file) if has_settings else {}
