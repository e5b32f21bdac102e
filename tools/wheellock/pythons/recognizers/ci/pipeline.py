"""What the YAML of all CI services has in common: matrices, conditions, labels, and jobs that refer to each other."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import ClassVar

from wheellock.core.python import Python
from wheellock.pythons.recognizers.text.shell import is_script
from wheellock.pythons.sites.jobs import LABEL_KEY, Job, JobGroup, Settings, combinations
from wheellock.pythons.sites.model import GIT_REF, LABEL, PIN, REFERENCE, SKIP_LIST, Role, Site
from wheellock.pythons.sites.naming import NEGATIVE, Subject, subject_of
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.syntax.tree import Kind, Node, innermost_record, items, resolved

AXIS = Site("matrix", Role.CHOICE, binding=True, threading="t", axis=True)
RECORD = Site("matrix record", Role.CHOICE, binding=True)
EXCLUSION = Site("matrix exclusion", Role.EXCLUSION)
CONDITION = Site("condition", Role.CONDITION)
THRESHOLD = Site("a comparison", Role.LOOK)
LOOKUP = Site("a table with a value for each Python", Role.SUSPECT)
INTERPRETER = Site("CI", Role.CHOICE, binding=True)
RUNNER = Site("a runner that is set up outside the repository", Role.LOOK, provides=True)
OUTSIDE = Site("a name that is defined outside the repository", Role.LOOK)
JOB_NAME = Site("job", Role.CHOICE)
JOB_OF_MATRIX = Site("a job of a matrix that another job waits for", Role.LOOK)

_CONDITION_KEYS = ("if", "when", "condition", "only_if")
_GIT_REFS = r"(^|\.)branches(-ignore|\.\w+)?$|^on\.\w+\.tags|^(trigger|pr)$|\.with\.(ref|base|branch)$"
_DEPENDENCY = r"(^|\.)(needs|requires|dependencies|depends_?on)(\.job|\.step)?$"
_COMPARISON = r"""(?x) \$\{\{ (?!.*\}\}) .* (?: [=!]=\s* | (?:with|contains|eq|ne)\(.* ) '[^']*$
    | \bmatrix\.[\w.-]+ \s*[=!]=\s* '[^']*$   # In an expression that started some lines above."""
# fromJSON('{"3.9": "1.20", "3.10": "1.22"}')[matrix.python]
_KEY_OF_LOOKUP = r"""^" *:.*\}'\) *\[ *matrix\.py"""
_JSON_LIST = re.compile(r"""'\[[\w.",\s-]+\]'""")
_JSON_VALUE = re.compile(r"[\w.-]+")
_THRESHOLD = r"\bmatrix\.[\w.-]+ *[<>]=? *'?$"


class Pipeline(Recognizer):
    """A CI service. A subclass says where its jobs and matrices lie, by patterns for their paths."""

    formats = ("yaml",)
    job_paths: ClassVar[str] = r"jobs\.[^.]*(?:\.\d[^.]*)*"
    job_name_paths: ClassVar[str] = ""
    matrix_paths: ClassVar[str] = r"(?!jobs\.matrix$)(?:.*\.)?matrix"
    record_paths: ClassVar[str] = r"\bmatrix\.include\."
    exclusion_paths: ClassVar[str] = r"\bmatrix\.(exclude|allow_failures)\."
    # Those that pick a machine, and those that name a secret, a template or the like that the service keeps.
    runner_paths: ClassVar[str] = "(?!)"
    outside_paths: ClassVar[str] = "(?!)"

    def site(self, place: Place) -> Site | None:
        if place.follows(_THRESHOLD):
            return THRESHOLD if place.is_python else None
        if place.field in _CONDITION_KEYS or place.follows(_COMPARISON):
            if self._is_job(place):
                return REFERENCE
            return CONDITION if place.is_python else None
        if not place.mention.named and place.precedes(_KEY_OF_LOOKUP):
            return LOOKUP
        if name := self._as_name_from_outside(place):
            return name
        if is_script(place) and not place.under(r"\bmatrix\."):
            return None
        if place.under(r"(^|\.)(name|key|job|stage)$") and self._is_job(place):
            return JOB_NAME
        is_label = LABEL_KEY.fullmatch(place.key) or place.under(r"(displayName|prefix)$")
        if not place.is_python:
            if place.under(_DEPENDENCY):
                return self._dependency(place)
            is_plain = is_label and place.mention.joint and not place.mention.patch
            return LABEL if is_plain and not self._labels_other_product(place) else None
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
            nodes = [entry, *(leaf.target for _, leaf in entry.leaves() if leaf.target)]
            if any(self.source.index.within(node) or self.source.index_of_others.within(node) for node in nodes):
                jobs = list(self.expand(resolved(entry.children[-1])))
                yield JobGroup(name, nodes, jobs, cache(partial(self.references, entry, jobs)))
        if named := self._named_jobs:
            jobs = [Job.of({"name": name, "": self._body(entry)}, entry, True) for name, entry in named.items()]
            yield JobGroup("jobs", list(named.values()), jobs)

    def definitions(self) -> Mapping[str, Sequence[Node]]:
        return {name: [entry] for name, entry in (self._named_jobs | self._listed_jobs).items()}

    def cross(self, axes: Mapping[str, Node]) -> list[dict[str, str]]:
        """Each combination of the axes. An axis that shows no list counts as one value."""
        values = {
            key: [self.source.settings(resolved(item), key) for item in items(resolved(axis)) or self._listed_in(axis)]
            for key, axis in axes.items()
        }
        return combinations(values)

    def records(self, node: Node | None) -> list[tuple[Node, Settings]]:
        return [(item, self.source.settings(resolved(item))) for item in items(node and resolved(node))]

    def _listed_in(self, expression: Node) -> list[Node]:
        """Each value of the lists in JSON that it chooses among, once. Else the expression itself."""
        text = self.source.text
        lists = _JSON_LIST.finditer(text, expression.start, expression.end)
        values = (value for found in lists for value in _JSON_VALUE.finditer(text, *found.span()))
        return list({value[0]: Node(Kind.TEXT, *value.span()) for value in values}.values()) or [expression]

    def _as_name_from_outside(self, place: Place) -> Site | None:
        """Nothing in the repository can make the same name exist for another Python."""
        if place.under(_GIT_REFS):
            return GIT_REF
        if not place.mention.named or place.under(r"\bmatrix\."):
            return None
        if place.under(self.runner_paths):
            return RUNNER
        is_local = place.follows(r"""uses: ["']?(\.|docker:)""")
        is_outside = (place.under(self.outside_paths) and not is_local) or place.follows(r"\b(secrets|vars)\.\w*$")
        return OUTSIDE if is_outside else None

    def _is_job(self, place: Place) -> bool:
        """As in succeeded('Py39'), which has to name a job that exists."""
        return place.word() in self._listed_jobs

    def _dependency(self, place: Place) -> Site | None:
        """A job that another waits for. CircleCI and GitLab name the jobs of a matrix after its values."""
        if place.word() in self.definitions():
            return REFERENCE
        job = re.match(r"[\w-]+?(?=-3|: )", self.source.value(place.nodes[-1]))
        if not job:
            return None
        for path, matrix in self.source.find(self.matrix_paths):
            values = self.source.index.within(matrix, place.mention.python)
            if job[0] in path.split(".") and values:
                are_pythons = {Place(self.source, value).is_python for value in values}
                if are_pythons == {True} and place.word() == f"{job[0]}-{place.mention.python}":
                    return REFERENCE
                return JOB_OF_MATRIX if True in are_pythons else None
        return None

    def _labels_other_product(self, place: Place) -> bool:
        """As the name of the step "Install CMake 3.9" does, unless that step uses Python 3.9."""
        step = innermost_record(place.nodes)
        if not step or not place.under(r"(^|\.)steps\.\w+$") or not place.follows(r"[a-z] v?$"):
            return False
        if subject_of(place.before.split()[-1:]) is not Subject.OTHER:
            return False
        alike = self.source.index.within(step, place.mention.python)
        return not any(Place(self.source, mention).is_python for mention in alike)

    @cached_property
    def _listed_jobs(self) -> dict[str, Node]:
        """Those that are items of a list and give their own name, such as ``key: test-39``, and run that Python."""
        if not self.job_name_paths:
            return {}
        found = {}
        for _, entry in self.source.find(self.job_name_paths):
            job = innermost_record(self.source.root.trail(entry.start)[:-1])
            titles = self.source.index.within(entry)
            if job and titles and self._runs(job, titles[0].python):
                found[self.source.value(entry.children[-1])] = job
        return found

    def _runs(self, job: Node, python: Python) -> bool:
        return any(Place(self.source, mention).is_python for mention in self.source.index.within(job, python))

    @cached_property
    def _named_jobs(self) -> dict[str, Node]:
        """Jobs such as test-3.12 that run the Python of their name. musl-3.9 may be named after its Alpine."""
        found = {}
        for path, entry in self.source.find(rf"(?=.*3)(?:{self.job_paths})"):
            titles = self.source.index.within(entry.children[0])
            if titles and path.removesuffix(entry.name) in ("", "jobs.") and self._runs(entry, titles[0].python):
                found[entry.name] = entry
        return found

    def _body(self, job: Node) -> str:
        return " ".join(self.source.value(leaf) for _, leaf in job.children[-1].leaves())
