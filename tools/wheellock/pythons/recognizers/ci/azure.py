"""Azure Pipelines."""

from collections.abc import Iterator

from wheellock.pythons.recognizers.ci.pipeline import Pipeline
from wheellock.pythons.sites.jobs import Job
from wheellock.pythons.sites.source import Source
from wheellock.pythons.syntax.tree import Kind, Node


class AzurePipelines(Pipeline):
    """A pipeline or one of its templates."""

    job_name_paths = r"(?:.*\.)?(?:jobs\.job|stages\.stage)"
    record_paths = r"\bmatrix\."
    runner_paths = r"\bpool(\.\w+)?$"
    outside_paths = r"\bvariables\.group$"

    @classmethod
    def reads(cls, source: Source) -> bool:
        has_its_words = "UsePythonVersion@" in source.text or "vmImage" in source.text
        return source.kind.name == "yaml" and (has_its_words or source.is_named(r"^(?!/\.github/).*(azure|vsts)"))

    def expand(self, matrix: Node) -> Iterator[Job]:
        """A matrix is a map from the name of each job to its variables."""
        if matrix.kind is Kind.RECORD:
            for entry in matrix.children:
                yield Job.of({"name": entry.name, **self.source.settings(entry.children[-1])}, entry, standalone=True)


RECOGNIZER = AzurePipelines
