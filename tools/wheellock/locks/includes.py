"""Which files a requirements file brings in, found without parsing it."""

import contextlib
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from wheellock.core.errors import InputError
from wheellock.core.paths import normal
from wheellock.core.plan import Plan
from wheellock.core.text import read_text

_INCLUDE = re.compile(r"""^[ \t]*(-r|-c|--requirement|--constraint)[= \t]*["']?([^\s"']+)""", re.MULTILINE)


def included_files(paths: Iterable[Path], *, constraints: bool = True, overlay: Plan | None = None) -> set[Path]:
    """The files themselves, and all that -r lines and, with ``constraints``, -c lines lead to."""
    read = overlay.read if overlay else read_text
    found = list(dict.fromkeys(map(normal, paths)))
    seen = set(found)
    for path in found:
        with contextlib.suppress(InputError):
            text = read(path).text if path.suffix not in (".toml", ".py", ".cfg") else ""
            lines = (name for flag, name in _INCLUDE.findall(text) if constraints or flag in ("-r", "--requirement"))
            named = dict.fromkeys(normal(path.parent / name) for name in lines)
            found += [each for each in named if each not in seen]
            seen.update(named)
    return seen


def with_includes_renamed(text: str, rename: Callable[[str], str]) -> str:
    return _INCLUDE.sub(lambda line: line[0].removesuffix(line[2]) + rename(line[2]), text)
