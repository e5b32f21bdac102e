"""pixi's features and environments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import Job, JobGroup
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.syntax.tree import Node

ENVIRONMENT = Site("pixi environment", Role.CHOICE, binding=True)
FEATURE = Site("pixi feature", Role.CHOICE)
RANGE = Site("pixi", Role.SPECIFIER)

_PREFIX = r"(?:tool\.pixi\.)?"


class Pixi(Recognizer):
    """A manifest, in which an environment is made of features and a feature may fix the Python."""

    formats = ("toml",)
    files = r"/(pixi|pyproject)\.toml$"
    cues = ("pixi",)
    command = "pixi"

    def site(self, place: Place) -> Site | None:
        if not (self.source.is_named(r"/pixi\.toml$") or place.under(r"^tool\.pixi\.")):
            return None
        if place.under(r"dependencies\.python(\.version)?$"):
            is_named_after_it = any(self.source.index.within(node.children[0]) for node in place.nodes if node.name)
            is_range = place.specifier and len(place.specifier.admitted) > 1
            return RANGE if is_range or (place.specifier and not is_named_after_it) else FEATURE
        if not place.mention.named and not any(name in self.definitions() for name in place.word().split(".")):
            return None
        return ENVIRONMENT if place.under(rf"^{_PREFIX}environments\.") else FEATURE

    def jobs(self, pythons: Sequence[Python]) -> Iterator[JobGroup]:
        jobs = [
            Job.of({"name": name, "features": " ".join(self.source.settings(entry.children[-1]).values())}, entry, True)
            for name, entry in self._environments.items()
        ]
        yield JobGroup("pixi", list(self.definitions().values()), jobs, noun="environment")

    def definitions(self) -> Mapping[str, Node]:
        return self._definitions

    @cached_property
    def _definitions(self) -> dict[str, Node]:
        """Features that fix a Python, and the environments that are named after the Python of their features."""
        features = {}
        for path, entry in self.source.find(rf"{_PREFIX}feature\.[^.]+\.(?:.*\.)?dependencies\.python"):
            name = re.sub(rf"^{_PREFIX}feature\.", "", path).partition(".")[0]
            features[name] = next(node for node in self.source.root.trail(entry.start) if name in node.name.split("."))
        environments = {
            name: entry
            for name, entry in self._environments.items()
            if not features.keys().isdisjoint(self.source.settings(entry.children[-1]).values())
        }
        return {name: entry for name, entry in (features | environments).items() if "3" in name}

    @cached_property
    def _environments(self) -> dict[str, Node]:
        found = self.source.find(rf"{_PREFIX}environments\.[^.]+")
        return {path.rpartition(".")[2]: entry for path, entry in found}


RECOGNIZER = Pixi
