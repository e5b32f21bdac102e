"""The table of checks. A rule joins it by being defined in one of these modules."""

from collections.abc import Iterator
from types import ModuleType

from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.sdist import Sdist
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.platforms.tolerated_libraries import InstalledDependencies, with_tolerance
from wheellock.wheels.verify.checks import (
    archive,
    data,
    extensions,
    layout,
    metadata,
    platform,
    programs,
    pypi,
    references,
    sdist,
    size,
    syntax,
)
from wheellock.wheels.verify.checks.rule import StaticRule, rules_in

# By the name that the check has in reports.
STATIC = {
    "archive": archive,
    "metadata": metadata,
    "layout": layout,
    "references": references,
    "data": data,
    "syntax": syntax,
    "programs": programs,
    "platform": platform,
    "extensions": extensions,
    "size": size,
    "pypi": pypi,
}
# An sdist has a few rules of its own, and shares those that judge only metadata.
FOR_SDISTS: dict[str, list[StaticRule[Sdist]]] = {
    "archive": [sdist.unsafe_members, sdist.build_files, sdist.private_files],
    "metadata": [metadata.essential_fields, metadata.names, metadata.versions, metadata.undeclared_extras],
    "size": [size.own_limit, size.pypi_limit],
    "pypi": [
        sdist.file_name,
        pypi.local_version,
        pypi.direct_dependencies,
        pypi.classifiers,
        pypi.refused_fields,
        pypi.unrecognised_fields,
        pypi.license_files,
        pypi.description,
        pypi.description_type,
        pypi.description_absent,
    ],
}
# A wheel that a user builds from the sdist is never uploaded or copied, so only what it holds matters.
FOR_BUILT_WHEELS: list[StaticRule[AuditedWheel]] = [
    layout.no_code,
    references.entry_point_targets,
    references.own_imports,
    data.data_files,
    syntax.new_syntax,
    programs.execute_bits,
]


def static_codes() -> set[str]:
    return {row.code for module in (*STATIC.values(), sdist) for row in rules_in(module)}


def problems_in(module: ModuleType, wheel: AuditedWheel) -> Iterator[WheelProblem]:
    """A module's ``relayed`` passes on what the scan or an audit has found already."""
    if relayed := getattr(module, "relayed", None):
        yield from relayed(wheel)
    yield from _found_by_rules(module, wheel)


def platform_problems(wheel: AuditedWheel, installed: InstalledDependencies) -> Iterator[WheelProblem]:
    """Those of the check "platform", now that it is known what the wheel's dependencies bring."""
    yield from with_tolerance(wheel, platform.false_claims(wheel), installed)
    yield from _found_by_rules(platform, wheel)


def _found_by_rules(module: ModuleType, wheel: AuditedWheel) -> Iterator[WheelProblem]:
    for row in rules_in(module):
        if isinstance(row, StaticRule):
            yield from row.problems(wheel)
