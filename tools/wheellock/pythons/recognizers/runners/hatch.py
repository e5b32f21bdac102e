"""Hatch's environments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import Job, JobGroup, combinations
from wheellock.pythons.sites.model import PIN, Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.syntax.tree import Node, entries, items

MATRIX = Site("hatch", Role.CHOICE, binding=True, threading="t")
OVERRIDE = Site("hatch override", Role.CASE)

_ENVIRONMENT = r"(?:tool\.hatch\.)?envs\.[^.]+"


class Hatch(Recognizer):
    """The environments in hatch.toml or pyproject.toml."""

    formats = ("toml",)
    cues = ("hatch",)

    def site(self, place: Place) -> Site | None:
        if place.under(rf"^{_ENVIRONMENT}\.matrix\.py(thon)?$"):
            return MATRIX
        if place.under(rf"^{_ENVIRONMENT}\.overrides\."):
            return OVERRIDE if place.is_python or place.under(r"\.matrix\.py(thon)?\..*\bif$") else None
        return PIN if place.under(rf"^{_ENVIRONMENT}\.python$") else None

    def jobs(self, pythons: Sequence[Python]) -> Iterator[JobGroup]:
        """An environment may have several matrices, whose jobs add up."""
        matrices: dict[str, list[Node]] = defaultdict(list)
        for path, entry in self.source.find(rf"{_ENVIRONMENT}\.matrix"):
            matrices[path.split(".")[-2]] += items(entry.children[-1]) or [entry.children[-1]]
        for name, tables in matrices.items():
            jobs = [Job.of(settings, table) for table in tables for settings in self._cross(table)]
            yield JobGroup(f"hatch {name}", tables, jobs, noun="environment")

    def _cross(self, table: Node) -> list[dict[str, str]]:
        axes = entries(table).items()
        return combinations({key: [{key: self.source.value(item)} for item in items(axis)] for key, axis in axes})


RECOGNIZER = Hatch
