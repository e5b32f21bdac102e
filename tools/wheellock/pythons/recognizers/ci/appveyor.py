"""AppVeyor."""

from collections.abc import Iterator

from wheellock.pythons.recognizers.ci.pipeline import Pipeline
from wheellock.pythons.sites.jobs import Job
from wheellock.pythons.syntax.tree import Node


class AppVeyor(Pipeline):
    """A configuration, with a record of variables for each job."""

    files = r"appveyor[^/]*$"
    matrix_paths = r"environment\.matrix"
    record_paths = r"^environment\.matrix\."
    exclusion_paths = r"^matrix\.(exclude|allow_failures)\."

    def expand(self, matrix: Node) -> Iterator[Job]:
        return (Job.of(settings, record, standalone=True) for record, settings in self.records(matrix))


RECOGNIZER = AppVeyor
