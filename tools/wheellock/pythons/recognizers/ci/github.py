"""GitHub Actions: workflows, and the actions that a repository defines."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from wheellock.pythons.recognizers.ci.pipeline import Pipeline
from wheellock.pythons.sites.jobs import LABEL_KEY, Job, JobGroup, Settings, without
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.source import Source
from wheellock.pythons.syntax.tree import Node, entries

ARTIFACT = Site("artifact", Role.CHOICE)
REPEATED_STEP = Site("step", Role.CHOICE)

_EXPRESSION = re.compile(r"\$\{\{\s*matrix\.([\w.\[\]-]+)\s*\}\}")
_RUNNER_OS = re.compile(r"\$\{\{\s*runner\.os\s*\}\}")
_SYSTEMS = ("Linux", "Windows", "macOS")
_LABEL_LINE = re.compile(r"\b(?:name|key|flags):")
_NAME_WITH_EXPRESSION = re.compile(r"(?<![\w.-])[\w.-]*+(?:\$\{\{\s*matrix\.[\w.\[\]-]+\s*\}\}[\w.-]*+)+")


class GitHubActions(Pipeline):
    """A workflow, an action, or a fragment of one that holds a matrix."""

    runner_paths = r"\.runs-on(\.\w+)?$"
    outside_paths = r"\.uses$|\.with\.(repository|[\w-]*labels?)$|^jobs\.[^.]+\.environment(\.name)?$"

    @classmethod
    def reads(cls, source: Source) -> bool:
        if source.kind.name != "yaml":
            return False
        if source.is_named(r"/\.(github|gitea|forgejo)/|/action\.ya?ml$"):
            return True
        top = entries(source.root)
        return "runs-on:" in source.text or ("matrix" in top and top.keys().isdisjoint({"language", "environment"}))

    def site(self, place: Place) -> Site | None:
        if self._is_artifact_of_matrix(place):
            return ARTIFACT
        if not place.is_python and any(map(self._shows_python, self._in_steps_repeated_beside(place))):
            return REPEATED_STEP
        return super().site(place)

    def expand(self, matrix: Node) -> Iterator[Job]:
        """An ``include`` record joins each job whose axes it does not contradict. If there is none, it is a job."""
        axes = entries(matrix)
        included, excluded = self.records(axes.pop("include", None)), self.records(axes.pop("exclude", None))
        crossed = without(self.cross(axes), [settings for _, settings in excluded])
        jobs = [dict(job) for job in crossed]
        origins: list[Node | None] = [None for _ in jobs]
        for record, settings in included:
            joined = [index for index, job in enumerate(crossed) if _agrees(job, settings)]
            for index in joined:
                jobs[index].update(settings)
                if self.source.index.within(record):
                    origins[index] = record
            if not joined:
                yield Job.of(self._decisive(settings), record, standalone=True)
        yield from (Job.of(self._decisive(job), origin) for job, origin in zip(jobs, origins, strict=True))

    def references(self, matrix: Node, jobs: Sequence[Job]) -> frozenset[str]:
        owner = [node for node in self.source.root.trail(matrix.start) if node.name][:2][-1]
        lines = (line for line in self.source.text[owner.start : owner.end].splitlines() if "matrix." in line)
        on_each_system = {_RUNNER_OS.sub(system, line) for line in lines for system in _SYSTEMS}
        templates = {template for line in on_each_system for template in _NAME_WITH_EXPRESSION.findall(line)}
        return frozenset(_filled(template, dict(job.settings)) for template in templates for job in jobs)

    def _is_artifact_of_matrix(self, place: Place) -> bool:
        """Whether it is a name such as coverage-3.9, which a matrix uploads as coverage-${{ matrix.python }}."""
        # Once it is downloaded, commands name its folder.
        may_name_one = place.path.endswith("with.name") or (place.field == "run" and place.precedes(r"^[\w.-]*/"))
        if not may_name_one or "download-artifact" not in self.source.text or place.is_python:
            return False
        word = place.word()
        for group in (group for group in self._groups if word in group.references()):
            values = self.source.index.within(group.nodes[0], place.mention.python)
            return all(Place(self.source, value).is_python for value in values)
        return False

    @cached_property
    def _groups(self) -> list[JobGroup]:
        return list(self.jobs(()))

    def _shows_python(self, place: Place) -> bool:
        return place.is_python or self._is_artifact_of_matrix(place)

    def _in_steps_repeated_beside(self, place: Place) -> Iterator[Place]:
        """A job may repeat a few steps for each Python, as a loop would. These are the other mentions in its turn."""
        steps = self._repeated_in(place)
        if not steps:
            return
        index = steps.index_at(place.mention.start)
        for side in (steps.children[index + 1 :], reversed(steps.children[:index])):
            for step in side:
                others = [Place(self.source, one) for one in self.source.index.within(step, place.mention.python)]
                if not others or self._repeated_in(others[0]) is not steps:
                    break
                yield from others

    def _repeated_in(self, place: Place) -> Node | None:
        """The list of steps in which the mention's step has twins for two more versions."""
        series = place.membership[1] if "steps" in place.keys and not place.mention.patch else None
        if not series or series.irregular or series.longest_run < 3:
            return None
        steps = next(node for node in place.nodes if node.name == "steps").children[-1]
        return steps if series.parent is steps else None

    def _decisive(self, settings: Settings) -> Settings:
        """A label that a step tests or runs is no mere label, so it goes under a key that does not look like one."""
        return {f"{key} (used)" if key in self._used_labels else key: value for key, value in settings.items()}

    @cached_property
    def _used_labels(self) -> set[str]:
        lines = (line for line in self.source.text.splitlines() if "matrix." in line and not _LABEL_LINE.search(line))
        keys = {key for line in lines for key in re.findall(r"matrix\.([\w.-]*\w)", line)}
        return set(filter(LABEL_KEY.fullmatch, keys))


def _agrees(job: Settings, record: Settings) -> bool:
    return all(job.get(key, value) == value for key, value in record.items())


def _filled(template: str, settings: Settings) -> str:
    return _EXPRESSION.sub(lambda found: settings.get(found[1], ""), template).rpartition("/")[2]


RECOGNIZER = GitHubActions
