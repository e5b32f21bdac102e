"""pixi's features and environments."""

from collections import defaultdict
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
        nodes = [node for nodes in self.definitions().values() for node in nodes]
        yield JobGroup("pixi", nodes, jobs, noun="environment")

    def definitions(self) -> Mapping[str, Sequence[Node]]:
        return self._definitions

    @cached_property
    def _definitions(self) -> dict[str, list[Node]]:
        """Features that fix a Python and environments that have one of them, if they are named after it."""
        found = dict(self._python_features)
        for name, entry in self._environments.items():
            parts = self.source.settings(entry.children[-1]).values()
            if tables := [table for part in parts for table in self._python_features.get(part, ())]:
                found[name] = [entry, *tables]
        return {name: nodes for name, nodes in found.items() if "3" in name}

    @cached_property
    def _python_features(self) -> dict[str, list[Node]]:
        """Each with all its tables."""
        tables, with_python = defaultdict(list), set()
        for path, entry in self.source.find(rf"{_PREFIX}feature\..+"):
            name = path.partition("feature.")[2].partition(".")[0]
            if name in entry.name.split("."):
                tables[name].append(entry)
            if path.endswith("dependencies.python"):
                with_python.add(name)
        return {name: tables[name] for name in with_python}

    @cached_property
    def _environments(self) -> dict[str, Node]:
        found = self.source.find(rf"{_PREFIX}environments\.[^.]+")
        return {path.rpartition(".")[2]: entry for path, entry in found}


RECOGNIZER = Pixi
