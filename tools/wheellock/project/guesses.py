"""The targets that a lock may have been made for, where neither it nor the settings say."""

import contextlib
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from wheellock.core.config import Config
from wheellock.core.errors import InputError
from wheellock.core.paths import relative
from wheellock.core.platform import COMMON_PLATFORMS, Platform, host_platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.core.text import read_text
from wheellock.locks.files import folders_up_to
from wheellock.locks.formats.command import program_of

_OLDEST_MINOR = 7
# How far past the newest Python that is known of a lock may be.
_NEWER_MINORS = 4
_LOCAL_PYTHON = {".python-version": r"(3\.\d+)", ".venv/pyvenv.cfg": r"version\w* = (3\.\d+)"}
_SYSTEM_WORD = re.compile(r"(?<![a-z])(linux|darwin|macos|osx|windows|win(?:32|64)?)(?![a-z])")


class TargetGuesses:
    """The targets that a project's locks may have, the likeliest first. Only a lock's pins can decide."""

    def __init__(self, config: Config, project_pythons: Callable[[], Sequence[Python]]) -> None:
        self._config, self._project_pythons = config, project_pythons

    def targets(
        self, lock: Path, command: str | None, pythons: Sequence[Python], platforms: Sequence[Platform]
    ) -> tuple[Target, ...]:
        """``command`` is the one in the lock's header, and the rest is what is known already."""
        pythons = pythons or self._pythons(lock, command)
        return tuple(Target(python, platform) for platform in platforms or self._platforms(lock) for python in pythons)

    def _pythons(self, lock: Path, command: str | None) -> list[Python]:
        """
        A command that names no Python ran under the one at hand. A script may have named any, so there the project's
        oldest is safest: what is locked for it serves the newer ones too.
        """
        own, supported = Python(*sys.version_info[:2]), self._project_pythons()
        at_hand = [own] if program_of(command or "") and own in supported else []
        likely = [*self._local_python(lock), *at_hand, *supported, own]
        newest = max(python.minor for python in likely) + _NEWER_MINORS
        others = sorted(range(_OLDEST_MINOR, newest + 1), key=lambda minor: abs(minor - likely[0].minor))
        return list(dict.fromkeys([*likely, *(Python(3, minor) for minor in others)]))

    def _local_python(self, lock: Path) -> list[Python]:
        """The one that uv or pyenv would pick in the lock's folder."""
        for folder in folders_up_to(self._config.root, lock):
            for name, pattern in _LOCAL_PYTHON.items():
                with contextlib.suppress(InputError, ValueError):
                    if found := re.search(pattern, read_text(folder / name).text):
                        return [Python.parse(found[1])]
        return []

    def _platforms(self, lock: Path) -> list[Platform]:
        words = _SYSTEM_WORD.findall(relative(lock, self._config.root).lower())
        named = [Platform.parse("windows" if word.startswith("win") else word) for word in words]
        configured = self._config.settings.platforms
        is_host_configured = not configured or host_platform() in (platform.family for platform in configured)
        first = [host_platform()] if is_host_configured else []
        return list(dict.fromkeys([*named, *first, *configured, *COMMON_PLATFORMS]))
