"""The files of a release agree with each other, and with the project's Pythons."""

from collections.abc import Callable, Iterable, Iterator

from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, canonicalize_version

from wheellock.commands.release.model import NotApplicable, ProjectRelease, ReleaseFile
from wheellock.core.findings import Finding, error, warning
from wheellock.core.python import Python
from wheellock.core.requirements import parse_requirement
from wheellock.core.wording import few, listing
from wheellock.wheels.model.pythons import classified_pythons

# An sdist may leave these for its build to fill in.
_MAY_BE_DYNAMIC = ("Requires-Python", "Requires-Dist", "Provides-Extra")


def disagreements(release: ProjectRelease) -> Iterator[Finding]:
    for field, read in _FIELDS.items():
        groups: dict[frozenset[str], list[ReleaseFile]] = {}
        for file in release.files:
            values = frozenset(read(file))
            if values or not _leaves_open(file, field):
                groups.setdefault(values, []).append(file)
        usual, *odd = sorted(groups, key=lambda values: -len(groups[values])) or [frozenset[str]()]
        for values in odd:
            model, (file, *alike) = groups[usual][0], groups[values]
            lines = [f"has {each}" for each in sorted(values - usual)]
            lines += [f"lacks {each}" for each in sorted(usual - values)]
            difference = "\n".join(lines)
            also = f", here and in {few([each.path.name for each in alike], 2)}," if alike else ""
            message = f"{field}{also} differs from that of {model.path.name}:\n{difference}"
            yield error("metadata-differs", message, file.path, fix=_FIXES.get(field, _REBUILD))


def requires_python(release: ProjectRelease) -> Iterator[Finding]:
    if not release.pythons:
        yield from _unbounded(release)
        return
    pythons = release.pythons
    oldest = min([*pythons, *release.tested_pythons])
    fix = f'Set requires-python = ">={oldest.dotted}", with no bound below {pythons[-1].dotted}, and build again.'
    stated = {
        file.metadata.get("requires_python", ""): file
        for file in reversed(release.files)
        if file.metadata.get("requires_python") or not _leaves_open(file, "Requires-Python")
    }
    for text, file in stated.items():
        specifier = _specifier(text)
        if specifier is None:
            continue
        if excluded := [python for python in pythons if not python.allowed_by(specifier)]:
            yield error("requires-python", f"Requires-Python {text} rules out {listing(excluded)}", file.path, fix=fix)
        if (older := Python(3, oldest.minor - 1)).allowed_by(specifier):
            cause = f"Requires-Python is {text}" if text else "there is no Requires-Python"
            message = f"{cause}, so pip installs it on Python {older}, but the project supports {oldest} and later"
            yield error("requires-python", message, file.path, fix=fix)


def _unbounded(release: ProjectRelease) -> Iterator[Finding]:
    """Where the project names no Pythons, a wheel's classifiers still say where its support starts."""
    wheels = [file for file in release.wheels if classified_pythons(file.contents)]
    if not wheels:
        raise NotApplicable("neither the project nor the classifiers name any Python")
    for file in wheels:
        oldest = min(classified_pythons(file.contents))
        names_python_2 = any(":: Python :: 2" in each for each in file.metadata.get("classifiers", ()))
        if not (file.metadata.get("requires_python") or names_python_2):
            message = f"there is no Requires-Python, so pip also installs it on Pythons older than {oldest}"
            fix = f'Set requires-python = ">={oldest.dotted}", and build again.'
            yield warning("requires-python", message, file.path, fix=fix)


def classifiers(release: ProjectRelease) -> Iterator[Finding]:
    wanted = {Python(*python.version) for python in release.required_pythons()}
    allowed = wanted | {Python(*python.version) for python in release.tested_pythons}
    stated = {classified_pythons(file.contents): file for file in reversed(release.files)}
    for named, file in stated.items():
        if named and not wanted <= named <= allowed:
            parts = (("lack", wanted - named), ("name", named - allowed))
            difference = " and ".join(f"{verb} {listing(sorted(each))}" for verb, each in parts if each)
            message = f"the classifiers {difference}, unlike the project's Pythons"
            fix = f"List {listing(sorted(wanted))} in the package's classifiers, and build again from this commit."
            yield error("classifiers", message, file.path, fix=fix)


def _leaves_open(file: ReleaseFile, field: str) -> bool:
    if file.wheel or field not in _MAY_BE_DYNAMIC:
        return False
    dynamic = {each.lower() for each in file.metadata.get("dynamic", ())}
    return field.lower() in dynamic or file.metadata.get("metadata_version", "") < "2.2"


def _specifier(text: str) -> SpecifierSet | None:
    """None for an invalid one, which ``verify`` reports."""
    try:
        return SpecifierSet(text)
    except ValueError:
        return None


def _normal_requirement(text: str) -> str:
    try:
        requirement = parse_requirement(text)
    except ValueError:
        return text
    extras = ",".join(sorted(map(canonicalize_name, requirement.extras)))
    name = canonicalize_name(requirement.name) + (f"[{extras}]" if extras else "")
    marker = f"; {requirement.marker}" if requirement.marker else ""
    return name + (f" @ {requirement.url} " if requirement.url else str(requirement.specifier)) + marker


_FIELDS: dict[str, Callable[[ReleaseFile], Iterable[str]]] = {
    "Name": lambda file: [canonicalize_name(file.metadata.get("name", ""))],
    "Version": lambda file: {
        canonicalize_version(each, strip_trailing_zero=False)
        for each in (file.version, file.metadata.get("version", ""))
    },
    "Requires-Python": lambda file: map(str, _specifier(file.metadata.get("requires_python", "")) or ()),
    "Requires-Dist": lambda file: map(_normal_requirement, file.metadata.get("requires_dist", ())),
    "Provides-Extra": lambda file: map(canonicalize_name, file.metadata.get("provides_extra", ())),
}
_REBUILD = "Build every file from one commit, into an empty folder."
_FIXES = {"Requires-Dist": "Give all files the same dependencies, with markers: resolvers read only one file's."}
