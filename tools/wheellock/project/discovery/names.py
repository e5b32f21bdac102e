"""What the name of a lock says of its target, and of whose it is."""

import contextlib
import re
from functools import partial

from wheellock.core.python import Python
from wheellock.locks.files import PLACEHOLDERS

_OWN_PLATFORM = re.compile(r"(?:musllinux|linux|macos|windows)_(?:x86_64|aarch64|arm64|amd64)")
# A number may as well be a version of Django or CUDA, unless it follows one of these or stands alone.
_BEFORE_A_PYTHON = re.compile(r"(?:^|/|py|python|cp|lock|requirements|reqs|constraints)[-_.]?$", re.IGNORECASE)
_OLDEST_MINOR = 6
_NOT_OURS = re.compile(r"(?:^|/)(?:_?vendor(?:ed)?|test[-_]?data|fixtures|site-packages|[^/{]*\{\{[^/]*)/")


def is_someone_elses(name: str) -> bool:
    """Whether a file is vendored, part of a template, or a sample that may be wrong on purpose."""
    return bool(_NOT_OURS.search(name))


def generalised(name: str, stated: tuple[Python, ...] = ()) -> tuple[str, Python | None]:
    """The name with a placeholder for the Python in it, and that Python. ``stated`` is what the header says."""
    for key, placeholder in PLACEHOLDERS.items():
        if key == "{platform}":
            continue
        spelling = re.compile(rf"(?<!\d)(?<!\d\.){placeholder.pattern}(?!\.?\d)")
        for match in spelling.finditer(name):
            with contextlib.suppress(ValueError):
                python = Python.parse(match[0])
                is_stated = python.version in (each.version for each in stated)
                if is_stated or (python.minor >= _OLDEST_MINOR and _BEFORE_A_PYTHON.search(name[: match.start()])):
                    return spelling.sub(partial(_placeholder_for, match[0], key), name), python
    return name, None


def _placeholder_for(python: str, placeholder: str, found: re.Match[str]) -> str:
    """Another Python in the same name stays as it is."""
    return placeholder if found[0] == python else found[0]


def with_platform_placeholder(name: str) -> str:
    return _OWN_PLATFORM.sub("{platform}", name)
