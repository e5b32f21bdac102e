"""Reads a TOML file into plain values."""

import re
from typing import Any

from wheellock.core.errors import InputError
from wheellock.core.text import TextFile


def parse_toml(file: TextFile) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(file.text)
    except (ValueError, RecursionError) as problem:
        place = re.search(r"at line (\d+)", str(problem))
        cause = "it is nested too deeply" if isinstance(problem, RecursionError) else problem
        line = int(place[1]) if place else None
        raise InputError("invalid-toml", f"not valid TOML: {cause}", file.path, line, "Correct the syntax.") from None
