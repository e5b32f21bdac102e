"""CircleCI."""

from collections.abc import Iterator

from wheellock.pythons.recognizers.ci.pipeline import Pipeline
from wheellock.pythons.sites.jobs import Job, without
from wheellock.pythons.syntax.tree import Node, entries


class CircleCI(Pipeline):
    """A configuration, whose workflows call its jobs by name."""

    files = r"/\.circleci/"
    job_name_paths = r"workflows\.[^.]+\.jobs\.[^.]+\.name"
    runner_paths = r"\.resource_class$"
    outside_paths = r"\.context$|^orbs\."

    def expand(self, matrix: Node) -> Iterator[Job]:
        parts = entries(matrix)
        excluded = [settings for _, settings in self.records(parts.get("exclude"))]
        return map(Job.of, without(self.cross(entries(parts.get("parameters"))), excluded))


RECOGNIZER = CircleCI
