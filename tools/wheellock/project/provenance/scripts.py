"""What the Makefile or script that makes a lock says about the packages that it leaves out."""

import contextlib
import posixpath
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from wheellock.core.errors import InputError
from wheellock.core.paths import normal
from wheellock.core.text import read_text
from wheellock.locks.files import folders_up_to
from wheellock.locks.formats.command import DELETED, Option, program_of
from wheellock.locks.formats.header import Header

_SED_DELETION = r"""(?x)
    / \^ (?P<name> (?: [\w.-] | \[[A-Za-z][|,]?[A-Za-z]\] ){1,200} )  # as in /^[dD]jango==/d
    ==? /d
"""


def script_options(root: Path, lock: Path, header: Header) -> Iterator[Option]:
    for code in _scripts(root, lock, header):
        # A bot may drop uv's closing list of omitted packages. With several calls, there is no telling which is meant.
        is_the_only_call = header.tool == "uv" and code.count("uv pip compile") == 1
        if is_the_only_call and not program_of(header.command or ""):
            yield from (("omit", name) for name in re.findall(r"--no-emit-package[= ]+([\w.-]+)", code))
        yield from ((DELETED, name) for name in _deleted_by_sed(code, lock))


def _scripts(root: Path, lock: Path, header: Header) -> Iterator[str]:
    """The code of the script that the header's command names, or else of the Makefile."""
    words = (header.command or "").split()
    names_a_script = words and words[0] != "make" and not program_of(header.command or "")
    for name in words[:2] if names_a_script else ["Makefile"]:
        paths = (normal(folder / name) for folder in folders_up_to(root, lock))
        yield from (_code_of(path) for path in paths if path.is_relative_to(root))


@cache
def _code_of(path: Path) -> str:
    with contextlib.suppress(InputError, OSError, ValueError):
        return re.sub(r"(?m)^[ \t]*#.*", "", read_text(path).text) if path.is_file() else ""
    return ""


def _deleted_by_sed(code: str, lock: Path) -> Iterator[str]:
    """Projects delete a pin from a finished lock so that tox, say, can choose its version."""
    for line in code.splitlines() if "sed " in code else ():
        files = (posixpath.normpath(word.strip("'\";")) for word in line.split())
        if "sed " in line and any(lock.as_posix().endswith(f"/{name}") for name in files):
            for deletion in re.finditer(_SED_DELETION, line):
                yield re.sub(r"\[(.).+?\]", r"\1", deletion["name"])
