"""What a scanned wheel says of itself, and what it installs."""

import configparser
import contextlib
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from wheellock.core.config.wheels import WheelSettings
from wheellock.wheels.audits import AUDITS, Audit, System, system_of, system_that_loads
from wheellock.wheels.binaries.roles import is_extension
from wheellock.wheels.distinfo import dist_info, installed_path
from wheellock.wheels.scan import Scan

if TYPE_CHECKING:
    from packaging.metadata import RawMetadata

SCRIPT_GROUPS = ("console_scripts", "gui_scripts")
_TARGET = re.compile(r"(?P<module>[\w.-]+)\s*(?::\s*(?P<attribute>[\w.]+)\s*)?(?:\[(?P<extras>.*)\])?")


class EntryPoint(NamedTuple):
    """``module`` is None where ``value`` does not have the form module:attribute."""

    group: str
    name: str
    value: str
    module: str | None
    attribute: str | None
    extras: frozenset[str]

    @property
    def is_script(self) -> bool:
        return self.group in SCRIPT_GROUPS


class Wheel:
    """Raises InputError without a whole dist-info folder. Other faults are left for the checks to find."""

    def __init__(self, scan: Scan, settings: WheelSettings) -> None:
        from packaging.metadata import parse_email

        self.scan, self.settings = scan, settings
        self.path, self.name = scan.path, scan.name
        self.project = canonicalize_name(scan.name.project)
        self.dist_info = dist_info(scan)
        fields, self.unparsed_metadata = parse_email(scan.read(f"{self.dist_info}/METADATA"))
        # As at an upload, an empty field is no field, and nor is the UNKNOWN that distutils wrote for one.
        self.metadata = cast("RawMetadata", {key: text for key, text in fields.items() if text not in ("", "UNKNOWN")})

    @cached_property
    def files(self) -> list[str]:
        """The members that are neither folders nor metadata."""
        info = f"{self.dist_info}/"
        return [name for name in self.scan.members if not name.endswith("/") and not name.startswith(info)]

    @cached_property
    def installed(self) -> dict[str, str]:
        """Members by their path below site-packages."""
        paths = ((installed_path(name), name) for name in self.files)
        data = f"{self.dist_info.removesuffix('.dist-info')}.data/"
        return {path: name for path, name in paths if not path.startswith(data)}

    @cached_property
    def modules(self) -> dict[str, str]:
        """Members by the dotted name that imports them. A package is its ``__init__``."""
        found = {}
        for path, member in self.installed.items():
            folder, _, name = path.rpartition("/")
            stem, _, suffix = name.partition(".")
            if "." not in folder and (suffix in ("py", "pyc") or member in self.extensions):
                found[f"{folder}/{stem}".removesuffix("/__init__").strip("/").replace("/", ".")] = member
        return found

    @cached_property
    def extensions(self) -> frozenset[str]:
        """Those that an import can reach, unlike the ones of a bundled lib/python3.12."""
        return frozenset(
            name
            for path, name in self.installed.items()
            if path.endswith((".so", ".pyd"))
            and all(map(str.isidentifier, path.split("/")[:-1]))
            and is_extension(name, self.scan.binaries.get(name))
        )

    def has_fallback(self, extension: str) -> bool:
        """Whether Python source stands in where the extension is not found."""
        folder, slash, name = extension.rpartition("/")
        return f"{folder}{slash}{name.partition('.')[0]}.py" in self.scan.members

    @cached_property
    def code(self) -> dict[str, System]:
        """The binaries that some system could load, and that system."""
        return {name: system for name, facts in self.scan.binaries.items() if (system := system_that_loads(facts))}

    @cached_property
    def system(self) -> System | None:
        """The system that the binaries tie the wheel to. The tags decide only among those that it has binaries for."""
        if claimed := [system for system in map(system_of, self.name.platforms) if system in self.code.values()]:
            return claimed[0]
        # Pure packages carry .exe files to make launchers from, or a library for each system to choose among.
        tied = {system for name, system in self.code.items() if not name.lower().endswith(".exe")}
        return tied.pop() if len(tied) == 1 and self.has_known_platform else None

    @property
    def has_known_platform(self) -> bool:
        return any(tag == "any" or system_of(tag) for tag in self.name.platforms)

    @cached_property
    def audit(self) -> Audit | None:
        return AUDITS[self.system](self.scan, self.settings.exclude) if self.system else None

    @property
    def earned_tag(self) -> str | None:
        """None where no one tag fits the binaries, or they are for a system that wheellock does not judge."""
        if not self.audit:
            return "any" if self.has_known_platform else None
        # A pure wheel with a library for each machine is tied to none of them.
        return self.audit.earned_tag or ("any" if "any" in self.name.platforms else None)

    @cached_property
    def folders(self) -> frozenset[str]:
        """Every folder below site-packages."""
        found: set[str] = set()
        for path in self.installed:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return frozenset(found)

    @cached_property
    def top_level(self) -> list[str]:
        """The outermost packages and modules. In a namespace these have dots, as google.protobuf does."""
        outermost = [name for name in self.modules if not self.enclosing_package(name)]
        return sorted(name for name in outermost if all(map(str.isidentifier, name.split("."))))

    def enclosing_package(self, module: str) -> str | None:
        """The nearest package of this wheel that the module would lie in."""
        while module := module.rpartition(".")[0]:
            if module in self.modules:
                return module
        return None

    def supplies(self, module: str) -> bool:
        return module in self.modules or module.replace(".", "/") in self.folders

    @cached_property
    def requirements(self) -> list[Requirement]:
        """The valid lines of Requires-Dist."""
        found = []
        for line in self.metadata.get("requires_dist", ()):
            with contextlib.suppress(InvalidRequirement, RecursionError):
                found.append(Requirement(line))
        return found

    @property
    def has_standard_license_files(self) -> bool:
        """Before Metadata-Version 2.4, each backend had its own idea of License-File."""
        return self.metadata.get("metadata_version") not in (None, "1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "2.3")

    @property
    def has_dependencies(self) -> bool:
        """Whether anything is installed with the wheel when no extra is asked for."""
        return not all(map(is_optional, self.requirements))

    @cached_property
    def requires_python(self) -> SpecifierSet:
        """Empty where the field is absent or invalid."""
        try:
            return SpecifierSet(self.metadata.get("requires_python", ""))
        except InvalidSpecifier:
            return SpecifierSet()

    @cached_property
    def entry_points(self) -> list[EntryPoint]:
        """Empty where the file cannot be read."""
        try:
            return list(self.read_entry_points())
        except ValueError:
            return []

    def read_entry_points(self) -> Iterator[EntryPoint]:
        """Raises ValueError unless the file is INI in UTF-8."""
        if (member := f"{self.dist_info}/entry_points.txt") not in self.scan.members:
            return
        parser = _CaseSensitiveParser(delimiters=("=",))
        try:
            parser.read_string(self.scan.read(member).decode(), "entry_points.txt")
        except configparser.Error as problem:
            raise ValueError(" ".join(str(problem).split())) from None
        for group in parser.sections():
            for name, value in parser[group].items():
                module, attribute, extras = match.groups() if (match := _TARGET.fullmatch(value)) else (None,) * 3
                wanted = frozenset(map(canonicalize_name, re.findall(r"[\w.-]+", extras or "")))
                yield EntryPoint(group, name, value, module, attribute, wanted)


def is_optional(requirement: Requirement) -> bool:
    return "extra ==" in str(requirement.marker)


class _CaseSensitiveParser(configparser.RawConfigParser):
    def optionxform(self, optionstr: str) -> str:
        return optionstr
