"""Reads a TOML file into plain values."""

import re
from typing import Any

from wheellock.core.errors import InputError
from wheellock.core.text import TextFile

# tomllib's time and memory grow with the square of a key's parts.
MOST_KEY_PARTS = 200
_DEEP_KEY = re.compile(rf"""(?m)^[ \t\[]*+(?:[\w"' \t-]++\.){{{MOST_KEY_PARTS}}}""")


def parse_toml(file: TextFile) -> dict[str, Any]:
    import tomllib

    if deep := _DEEP_KEY.search(file.text):
        message = f"a key has more than the limit of {MOST_KEY_PARTS} parts"
        raise InputError("too-deep", message, file.path, file.text.count("\n", 0, deep.end()) + 1, "Shorten it.")
    try:
        return tomllib.loads(file.text)
    except (ValueError, RecursionError) as problem:
        place = re.search(r"at line (\d+)", str(problem))
        cause = "it is nested too deeply" if isinstance(problem, RecursionError) else problem
        line = int(place[1]) if place else None
        raise InputError("invalid-toml", f"not valid TOML: {cause}", file.path, line, "Correct the syntax.") from None
