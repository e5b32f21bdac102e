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
from wheellock.project.provenance import folders_up_to

_OLDEST_MINOR = 7
# How far past the newest Python that is known of a lock may be.
_NEWER_MINORS = 4
_SYSTEM_WORD = re.compile(r"(?<![a-z])(linux|darwin|macos|osx|windows|win(?:32|64)?)(?![a-z])")


class TargetGuesses:
    """Orders the candidates. Only the lock's own pins can decide among them."""

    def __init__(self, config: Config, project_pythons: Callable[[], Sequence[Python]]) -> None:
        self._config, self._project_pythons = config, project_pythons

    def targets(self, lock: Path, pythons: Sequence[Python], platforms: Sequence[Platform]) -> tuple[Target, ...]:
        return tuple(
            Target(python, platform)
            for platform in platforms or self._platforms(lock)
            for python in pythons or self._pythons(lock)
        )

    def _pythons(self, lock: Path) -> list[Python]:
        """The oldest of the project's come before its newer ones, since what is locked for them serves those too."""
        likely = [*self._python_version_files(lock), *self._project_pythons(), Python(*sys.version_info[:2])]
        newest = max(python.minor for python in likely) + _NEWER_MINORS
        others = sorted(range(_OLDEST_MINOR, newest + 1), key=lambda minor: abs(minor - likely[0].minor))
        return list(dict.fromkeys([*likely, *(Python(3, minor) for minor in others)]))

    def _python_version_files(self, lock: Path) -> list[Python]:
        for folder in folders_up_to(self._config.root, lock):
            with contextlib.suppress(InputError, ValueError):
                if found := re.search(r"3\.\d+", read_text(folder / ".python-version").text):
                    return [Python.parse(found[0])]
        return []

    def _platforms(self, lock: Path) -> list[Platform]:
        words = _SYSTEM_WORD.findall(relative(lock, self._config.root).lower())
        named = [Platform.parse("windows" if word.startswith("win") else word) for word in words]
        configured = self._config.settings.platforms
        is_host_configured = not configured or host_platform() in (platform.family for platform in configured)
        first = [host_platform()] if is_host_configured else []
        return list(dict.fromkeys([*named, *first, *configured, *COMMON_PLATFORMS]))
