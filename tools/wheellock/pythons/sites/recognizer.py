"""What a recognizer is: the knowledge of one tool."""

from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum, auto
from typing import ClassVar

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import JobGroup
from wheellock.pythons.sites.model import Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.source import Source
from wheellock.pythons.syntax.tree import Node

BUILD_FORMATS = ("yaml", "toml", "ini", "python", "bazel", "script")


class Scope(IntEnum):
    """How much of a file a recognizer goes by. The narrowest that knows a place decides."""

    PHRASE = auto()  # The words around the version, as in python_version < "3.11".
    SETTING = auto()  # One key, which may lie in another tool's file, as CIBW_BUILD does.
    FILE = auto()


class Recognizer:
    """One tool's reading of one file. Only ``site`` must be overridden."""

    scope: ClassVar[Scope] = Scope.FILE
    formats: ClassVar[tuple[str, ...]] = BUILD_FORMATS
    # A pattern for the paths of its files, with a slash before them. One of no known format is read as a script.
    files: ClassVar[str] = ""
    # Words in lower case, of which each of its files holds one.
    cues: ClassVar[tuple[str, ...]] = ()
    # If other files may use the names that it defines: the word by which such a file calls the tool.
    command: ClassVar[str] = ""

    def __init__(self, source: Source) -> None:
        self.source = source

    @classmethod
    def reads(cls, source: Source) -> bool:
        if source.kind.name not in cls.formats or (cls.files and not source.is_named(cls.files)):
            return False
        return not cls.cues or any(cue in source.lowered or cue in source.name for cue in cls.cues)

    def site(self, place: Place) -> Site | None:
        """What the version at this place is to the tool. None if the place is not the tool's, or is unclear."""
        raise NotImplementedError

    def comment(self, place: Place) -> Site | None:
        """A comment is left alone, unless all that it does is to repeat one of the tool's settings."""
        return None

    def jobs(self, pythons: Sequence[Python]) -> Iterable[JobGroup]:
        """What the file runs or builds in a project with these Pythons. It is compared before and after an edit."""
        return ()

    def definitions(self) -> Mapping[str, Sequence[Node]]:
        """The things that the file names, such as jobs and environments, each with the entries that define it."""
        return {}
