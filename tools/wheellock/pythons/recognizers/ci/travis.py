"""Travis CI."""

from collections.abc import Iterator

from wheellock.pythons.recognizers.ci.pipeline import Pipeline
from wheellock.pythons.sites.jobs import Job
from wheellock.pythons.syntax.tree import Node


class Travis(Pipeline):
    """A configuration, in which each ``include`` record is a job."""

    files = r"/\.travis\.ya?ml$"
    matrix_paths = r"(?:jobs|matrix)\.include"
    record_paths = r"^(jobs|matrix)\.include\."
    exclusion_paths = r"^(jobs|matrix)\.(exclude|allow_failures)\."

    def expand(self, matrix: Node) -> Iterator[Job]:
        """A job that names no stage is in that of the job before it."""
        stage: dict[str, str] = {}
        for record, settings in self.records(matrix):
            stage = {"stage": settings["stage"]} if "stage" in settings else stage
            yield Job.of(stage | dict(settings), record, standalone=True)


RECOGNIZER = Travis
