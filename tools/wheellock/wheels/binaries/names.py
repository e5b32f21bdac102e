"""What the name of a binary says."""

import posixpath
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

_LIBRARY_NAME = re.compile(r".*\.(?:pyd|dll|dylib|so(?:\.\d+)*)", re.IGNORECASE | re.DOTALL)


def is_library_name(path: str) -> bool:
    return _LIBRARY_NAME.fullmatch(path) is not None


def is_excluded(path: str, exclude: Sequence[str]) -> bool:
    """A pattern may match the whole path or the file's name. Windows ignores the case of a DLL's."""
    if path.lower().endswith(".dll"):
        path, exclude = path.lower(), [pattern.lower() for pattern in exclude]
    return any(fnmatchcase(name, pattern) for pattern in exclude for name in (path, posixpath.basename(path)))
