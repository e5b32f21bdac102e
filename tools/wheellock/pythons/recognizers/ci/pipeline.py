"""What the YAML of all CI services has in common: matrices, conditions, labels, and jobs that refer to each other."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from wheellock.core.python import Python
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.jobs import LABEL_KEY, Job, JobGroup, Settings, combinations
from wheellock.pythons.sites.model import LABEL, PIN, SKIP_LIST, Role, Site
from wheellock.pythons.sites.naming import NEGATIVE
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.syntax.tree import Node, items

AXIS = Site("matrix", Role.CHOICE, binding=True, threading="t", axis=True)
RECORD = Site("matrix record", Role.CHOICE, binding=True)
EXCLUSION = Site("matrix exclusion", Role.EXCLUSION)
CONDITION = Site("condition", Role.CONDITION)
INTERPRETER = Site("CI", Role.CHOICE, binding=True)

_COMPARISON = r"""(?x) \$\{\{ (?!.*\}\}) .*
    (?: [=!]=\s* | (?:with|contains|eq|ne)\(.* ) '[^']*$"""


class Pipeline(Recognizer):
    """A CI service. A subclass says where its jobs and matrices lie, by patterns for their paths."""

    formats = ("yaml",)
    job_paths: ClassVar[str] = r"jobs\.[^.]*(?:\.\d[^.]*)*"
    matrix_paths: ClassVar[str] = r"(?!jobs\.matrix$)(?:.*\.)?matrix"
    record_paths: ClassVar[str] = r"\bmatrix\.include\."
    exclusion_paths: ClassVar[str] = r"\bmatrix\.(exclude|allow_failures)\."

    def site(self, place: Place) -> Site | None:
        if place.under(r"(^|\.)(if|when|condition|only_if)$") or place.follows(_COMPARISON):
            return CONDITION if place.is_python else None
        if is_script(place) and not place.under(r"\bmatrix\."):
            return None
        is_label = LABEL_KEY.fullmatch(place.key) or place.under(r"(displayName|prefix)$")
        if not place.is_python:
            return LABEL if is_label and place.mention.joint and not place.mention.patch else None
        if place.under(self.exclusion_paths):
            return EXCLUSION
        if place.under(rf"{NEGATIVE}[^.]*$"):
            return SKIP_LIST
        if place.under(self.record_paths):
            return RECORD
        if place.under(r"\bmatrix\."):
            return AXIS
        if is_label:
            return LABEL
        return INTERPRETER if place.under(r"python[-_.]?versions?$|^python$|versionSpec$") else PIN

    def expand(self, matrix: Node) -> Iterable[Job]:
        """The jobs of one matrix. Unless the service says otherwise, it is a list with a record for each."""
        return (Job.of(settings, record, standalone=True) for record, settings in self.records(matrix))

    def references(self, matrix: Node, jobs: Sequence[Job]) -> frozenset[str]:
        """The names that the jobs of a matrix build from their settings."""
        return frozenset()

    def jobs(self, pythons: Sequence[Python]) -> Iterator[JobGroup]:
        for path, entry in self.source.find(self.matrix_paths):
            name = re.sub(r"^jobs\.|\.?(strategy\.|parallel\.)?matrix$", "", path) or "matrix"
            if self.source.index.within(entry):
                jobs = list(self.expand(entry.children[-1]))
                yield JobGroup(name, [entry], jobs, self.references(entry, jobs))
        if named := self._named_jobs:
            jobs = [Job.of({"name": name, "": self._body(entry)}, entry, True) for name, entry in named.items()]
            yield JobGroup("jobs", list(named.values()), jobs)

    def definitions(self) -> Mapping[str, Sequence[Node]]:
        return {name: [entry] for name, entry in self._named_jobs.items()}

    def cross(self, axes: Mapping[str, Node]) -> list[dict[str, str]]:
        """Each combination of the axes. An axis that is no list, such as an expression, counts as one value."""
        values = {
            key: [self.source.settings(item, key) for item in items(axis) or [axis]] for key, axis in axes.items()
        }
        return combinations(values)

    def records(self, node: Node | None) -> list[tuple[Node, Settings]]:
        return [(item, self.source.settings(item)) for item in items(node)]

    @cached_property
    def _named_jobs(self) -> dict[str, Node]:
        """Jobs such as test-3.12 that run the Python of their name. musl-3.9 may be named after its Alpine."""
        found = {}
        for path, entry in self.source.find(rf"(?=.*3)(?:{self.job_paths})"):
            titles = self.source.index.within(entry.children[0])
            if titles and path.removesuffix(entry.name) in ("", "jobs."):
                own = self.source.index.within(entry, titles[0].python)
                if any(Place(self.source, mention).is_python for mention in own):
                    found[entry.name] = entry
        return found

    def _body(self, job: Node) -> str:
        return " ".join(self.source.value(leaf) for _, leaf in job.children[-1].leaves())
