"""GitLab CI."""

from collections.abc import Iterator

from wheellock.pythons.recognizers.ci.pipeline import Pipeline
from wheellock.pythons.sites.jobs import Job
from wheellock.pythons.syntax.tree import Node, entries, items


class GitLab(Pipeline):
    """A pipeline, whose jobs are its top-level keys."""

    files = r"gitlab-ci[^/]*$|/\.gitlab/"
    job_paths = r".*"
    runner_paths = r"\.tags$"
    outside_paths = r"^include\.(project|file|template|component)$|\.(only|except)(\.refs)?$"
    # Any file that the pipeline includes may wait for its jobs.
    command = "needs:"

    def expand(self, matrix: Node) -> Iterator[Job]:
        """``parallel:matrix`` is a list of matrices."""
        for part in items(matrix):
            yield from (Job.of(settings, part) for settings in self.cross(entries(part)))


RECOGNIZER = GitLab
