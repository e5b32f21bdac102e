"""cibuildwheel: its table in pyproject.toml, and its CIBW_ variables in any file."""

from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import Job, JobGroup
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.syntax.tree import Node, entries, items
from wheellock.pythons.syntax.words import expand_braces

BUILD = Site("cibuildwheel", Role.CHOICE, binding=True, threading="t", ships=True)
SKIP = Site("cibuildwheel's skip", Role.SKIP, selectors=True, ships=True)
TEST_SKIP = Site("cibuildwheel's test-skip", Role.SKIP, selectors=True)
OVERRIDE = Site("cibuildwheel's override", Role.CASE, selectors=True)

_OPTIONS = {"build": BUILD, "skip": SKIP, "test.skip": TEST_SKIP}
_TABLE = r"tool\.cibuildwheel"
# The second halves of build identifiers such as cp312-win_amd64.
_PLATFORMS = (
    *(f"{libc}linux_{arch}" for libc in ("many", "musl") for arch in ("x86_64", "i686", "aarch64", "ppc64le", "s390x")),
    *(f"macosx_{arch}" for arch in ("x86_64", "arm64", "universal2")),
    *("win32", "win_amd64", "win_arm64"),
)


class Cibuildwheel(Recognizer):
    """The selectors that say which wheels are built, tested and configured apart."""

    scope = Scope.SETTING
    cues = ("cibw_", "cibuildwheel")

    def site(self, place: Place) -> Site | None:
        if not place.mention.named:
            return None
        if place.under(rf"^{_TABLE}\.overrides\.select$"):
            return OVERRIDE
        for option, site in _OPTIONS.items():
            if place.under(rf"(\bcibw_|^{_TABLE}\.(\w+\.)?){option}\W*$") or place.follows(rf"\bcibw_{option}\W*="):
                # In a matrix, each record is a job of its own.
                return None if site is BUILD and place.under(r"\bmatrix\.") else site
        return None

    def jobs(self, pythons: Sequence[Python]) -> Iterator[JobGroup]:
        overrides = [entry.children[-1] for _, entry in self.source.find(rf"{_TABLE}\.overrides")]
        tables = [entries(table) for node in overrides for table in items(node) or [node]]
        for _, entry in self.source.find(_TABLE):
            options = {key.replace("-", "_"): value for key, value in entries(entry.children[-1]).items()}
            yield _group("cibuildwheel", [entry, *overrides], self._expand(options, tables, pythons))
        for path, entry in self.source.find(r"(?:.*\.)?(?:env|variables|environment)"):
            options = {key.lower()[5:]: value for key, value in entries(entry.children[-1]).items() if "CIBW_" in key}
            selectors = [self.source.value(options[key]) for key in ("build", "skip") if key in options]
            if selectors and "$" not in "".join(selectors):
                name = f"cibuildwheel in {path.removeprefix('jobs.').partition('.')[0]}"
                yield _group(name, [entry], self._expand(options, [], pythons))

    def _expand(
        self, options: Mapping[str, Node], overrides: Sequence[Mapping[str, Node]], pythons: Sequence[Python]
    ) -> Iterator[Job]:
        build, skip, test_skip = (self._selectors(options.get(key)) for key in ("build", "skip", "test_skip"))
        changes = [(self._selectors(table.get("select")), table.keys() - {"select"}) for table in overrides]
        for python in pythons:
            for platform in _PLATFORMS:
                identifier = f"{python.abi}-{platform}"
                if _selects(build or ["*"], identifier) and not _selects(skip, identifier):
                    overridden = sorted(key for select, keys in changes if _selects(select, identifier) for key in keys)
                    tests = "untested" if _selects(test_skip, identifier) else ""
                    yield Job.of({"build": identifier, "label": " ".join([tests, *overridden]).strip()})

    def _selectors(self, option: Node | None) -> list[str]:
        if not option:
            return []
        words = (word for item in items(option) or [option] for word in self.source.value(item).split())
        return [selector for word in words for selector in expand_braces(word)]


def _group(name: str, nodes: Sequence[Node], builds: Iterator[Job]) -> JobGroup:
    """Which platforms are built depends on where cibuildwheel runs."""
    return JobGroup(name, nodes, list(builds), noun="build", estimated=True)


def _selects(selectors: Sequence[str], identifier: str) -> bool:
    return any(fnmatchcase(identifier, selector) for selector in selectors)


RECOGNIZER = Cibuildwheel
