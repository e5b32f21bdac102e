"""Which files a requirements file brings in, found without parsing it."""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from wheellock.core.errors import InputError
from wheellock.core.paths import normal
from wheellock.core.text import read_text

_INCLUDE = re.compile(r"""^[ \t]*(?:-r|-c|--requirement|--constraint)[= \t]*["']?([^\s"']+)""", re.MULTILINE)


def included_files(paths: Iterable[Path]) -> set[Path]:
    """The files themselves, and all that their -r and -c lines lead to, existing or not."""
    found = list(dict.fromkeys(map(normal, paths)))
    for path in found:
        with contextlib.suppress(InputError):
            text = read_text(path).text if path.suffix not in (".toml", ".py", ".cfg") else ""
            named = dict.fromkeys(normal(path.parent / name) for name in _INCLUDE.findall(text))
            found += [each for each in named if each not in found]
    return set(found)
