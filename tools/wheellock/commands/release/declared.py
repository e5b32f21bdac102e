"""Finds the nightlies that the project's own package metadata depends on. Nothing is executed."""

import contextlib
import re
from collections.abc import Iterator

from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, warning
from wheellock.core.plan import Plan
from wheellock.core.text import TextFile
from wheellock.locks.upgrade.nightlies import is_nightly, may_be_prerelease
from wheellock.project.project import Project

_PACKAGE_METADATA = re.compile(r"(^|/)(pyproject\.toml|setup\.cfg|\w*setup\.py(\.\w+)?)$")
_NOT_DEPENDENCIES = ("[tool.wheellock", "[dependency-groups")
# What starts a string, or a line of setup.cfg, and goes on as a requirement would.
_QUOTED = re.compile(r"""["']([A-Za-z][\w.-]*)(?=\s*(?:[\[;(<>~!]|==|["'](?!\s*[=:])))""")
_BARE = re.compile(r"(?:^\s+|^\w+\s*=\s*)([A-Za-z][\w.-]*)(?=\s*(?:[\[;(<>~!]|==|$))")
_OWN_NAME = re.compile(r"""(?i)name\s*==?\s*["']?[\w.-]+""")


def declared_nightlies(project: Project, edits: Plan) -> Iterator[Finding]:
    for name in filter(_PACKAGE_METADATA.search, project.files):
        path = project.root / name
        with contextlib.suppress(InputError):
            for line, package in _packages(edits.read(path)):
                if is_nightly(package, project.settings) and not may_be_prerelease(package, project.settings):
                    message = f"the project's own dependencies name {package}, which the gate will refuse"
                    yield warning("declared-nightly", message, path, line, "Depend on its stable successor.")


def _packages(file: TextFile) -> Iterator[tuple[int, str]]:
    pattern, table = _BARE if file.path.suffix == ".cfg" else _QUOTED, ""
    for number, line in enumerate(file.text.split("\n"), 1):
        table = line if line.startswith("[") else table
        if not table.startswith(_NOT_DEPENDENCIES):
            code = _OWN_NAME.sub("", line.partition("#")[0]).rstrip()
            yield from ((number, package) for package in pattern.findall(code))
