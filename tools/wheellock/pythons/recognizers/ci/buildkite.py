"""Buildkite."""

from collections.abc import Iterator

from wheellock.pythons.recognizers.ci.pipeline import AXIS, EXCLUSION, Pipeline
from wheellock.pythons.sites.jobs import Job, without
from wheellock.pythons.sites.model import Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.syntax.tree import Node, entries, items, unwrapped


class Buildkite(Pipeline):
    """A pipeline. The matrix of a step is one list, or axes under ``setup`` with ``adjustments``."""

    files = r"/\.?buildkite(/|[^/]*$)"
    job_name_paths = r"(?:steps\.)+key"
    record_paths = r"\bmatrix\.adjustments\."
    runner_paths = r"\bagents(\.(?!image$)\w+)?$"

    def site(self, place: Place) -> Site | None:
        if place.under(self.record_paths) and place.is_python:
            adjustment = next(
                node for node in place.nodes if "with" in entries(node) and place.key not in entries(node)
            )
            if "skip" in entries(adjustment):
                return EXCLUSION
        if place.key == "matrix" and not place.is_python:
            return AXIS if self._runs_matrix_as_python(place.nodes) else None
        return super().site(place)

    def expand(self, matrix: Node) -> Iterator[Job]:
        parts = entries(matrix)
        setup = parts.get("setup", matrix)
        jobs = self.cross(entries(setup) or {"": setup})
        for adjustment in items(parts.get("adjustments")):
            fields = entries(adjustment)
            settings = self.source.settings(fields.get("with", adjustment))
            if "skip" in fields:
                jobs = without(jobs, [settings])
            elif settings not in jobs:
                yield Job.of(settings, adjustment, standalone=True)
        yield from map(Job.of, jobs)

    def _runs_matrix_as_python(self, nodes: list[Node]) -> bool:
        step = unwrapped(next(node for node in reversed(nodes) if "matrix" in entries(node)))
        text = "".join(self.source.lowered[step.start : step.end].split())
        return any(f"{lead}{{{{matrix}}}}" in text for lead in ("python", "python:", "python=", "py", "cp"))


RECOGNIZER = Buildkite
