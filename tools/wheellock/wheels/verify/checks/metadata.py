"""METADATA and WHEEL, and whether they agree with the file name."""

import re
from collections.abc import Iterator

from packaging.tags import Tag, parse_tag
from packaging.utils import canonicalize_name, canonicalize_version

from wheellock.core.wording import listing
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.pythons import excludes_every_python, tagged_pythons
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.platforms.linux.policy import linux_platform
from wheellock.wheels.platforms.macos.audit import MACOS_TAG
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, defect, rule

# The fields that installers read. A fault in any other matters only to PyPI.
ESSENTIAL_FIELDS = ("metadata_version", "name", "version", "requires_dist", "requires_python")

_REBUILD = "Build the wheel again; do not rename it or edit its metadata by hand. `wheellock rename` does that safely."


def field_errors(file: Distribution, *, essential: bool) -> Iterator[str]:
    """What the specification has against either the essential fields or the others."""
    from packaging.metadata import InvalidMetadata, Metadata

    fields = Metadata.from_raw(file.metadata, validate=False)
    others = [name for name in file.metadata if name not in ESSENTIAL_FIELDS]
    chosen = ESSENTIAL_FIELDS if essential else others
    for field in chosen:
        if field == "license_files" and not file.has_standard_license_files:
            continue
        try:
            getattr(fields, field)
        except InvalidMetadata as problem:
            # Installers take any 1.x or 2.x, and so 2.0, which was never a standard.
            if not (field == "metadata_version" and re.fullmatch(r"[12]\.\d+", str(file.metadata.get(field)))):
                cause = str(problem.__cause__ or "").partition("\n")[0]
                yield f"{file.metadata_file}: {problem}" + (f" ({cause})" if cause else "")
        except RecursionError:
            yield f"{file.metadata_file}: {field} is nested too deeply"


@rule(
    "metadata-invalid",
    ERROR,
    "A field that installers read is missing, repeated or malformed, or METADATA is not UTF-8.",
    "Correct the field in pyproject.toml or setup.py, and build the wheel again.",
)
def essential_fields(file: Distribution) -> Iterator[WheelProblem]:
    yield from map(defect, field_errors(file, essential=True))
    for field, values in file.unparsed_metadata.items():
        if field.replace("-", "_") in ESSENTIAL_FIELDS:
            yield defect(f"{file.metadata_file}: {field!r} is repeated or malformed: {listing(values)}")
    try:
        if file.read_metadata().decode().startswith("\ufeff"):
            yield defect(f"{file.metadata_file} starts with a byte order mark, which hides its fields from installers")
    except UnicodeDecodeError as problem:
        yield defect(f"{file.metadata_file} is not UTF-8: it has the byte {problem.object[problem.start]:#04x}")


@rule("name-mismatch", ERROR, "The file name, the metadata and its folder name different projects.", _REBUILD)
def names(file: Distribution) -> Iterator[WheelProblem]:
    for place, name in ((file.metadata_file, file.metadata.get("name")), (file.folder, _folder_parts(file)[0])):
        if name and canonicalize_name(name) != file.project:
            yield defect(f"the file name has the project name {file.project}, and {place} has {name}")


@rule("version-mismatch", ERROR, "The file name, the metadata and its folder give different versions.", _REBUILD)
def versions(file: Distribution) -> Iterator[WheelProblem]:
    for place, version in ((file.metadata_file, file.metadata.get("version")), (file.folder, _folder_parts(file)[1])):
        if version and canonicalize_version(version) != canonicalize_version(file.version):
            yield defect(f"the file name has the version {file.version}, and {place} has {version}")


@rule("wheel-version", ERROR, "WHEEL has no Wheel-Version, or one that installers do not know.", _REBUILD)
def wheel_version(wheel: Wheel) -> Iterator[WheelProblem]:
    version = wheel.header("Wheel-Version")
    if not re.fullmatch(r"1\.\d+", version):
        yield defect(f"WHEEL has Wheel-Version {version}, not 1.0" if version else "WHEEL has no Wheel-Version")


@rule(
    "wheel-tags",
    ERROR,
    "The Tag lines of WHEEL are missing, hidden or not the file name's. A warning where one of them "
    "suits the same machines, so that `pip check` passes.",
    "Change tags with `wheellock rename`, which keeps WHEEL in step with the file name.",
)
def wheel_tags(wheel: Wheel) -> Iterator[WheelProblem]:
    member = f"{wheel.dist_info}/WHEEL"
    stated: set[Tag] = set()
    for line in wheel.headers.get_all("Tag", ()):
        try:
            stated |= parse_tag(str(line).strip())
        except ValueError:
            yield defect(f"WHEEL has the malformed Tag {line}", member)
    if re.search(r"(?im)^Tag:", str(wheel.headers.get_payload())):
        yield defect("a blank line in WHEEL hides the Tag lines after it from installers", member)
    elif stated != wheel.name.tags:
        found, named = (listing(sorted(map(str, tags))) for tags in (stated, wheel.name.tags))
        message = f"WHEEL has {f'the tag {found}' if found else 'no Tag line'}, and the file name has {named}"
        yield defect(message, member, tolerable=any(_suits(one, other) for one in stated for other in wheel.name.tags))


@rule("build-tag", WARNING, "The build number in WHEEL is not the file name's.", _REBUILD)
def build_tag(wheel: Wheel) -> Iterator[WheelProblem]:
    stated = wheel.header("Build")
    if stated != (wheel.name.build or ""):
        yield defect(f"WHEEL has the build number {stated or 'none'}, and the file name {wheel.name.build or 'none'}")


@rule(
    "tag-unusable",
    ERROR,
    "No installer matches a tag, such as `macosx_11_1_arm64`, `cp312-cp311` or `cp312-cp312-any`.",
    "Use a tag that `pip debug --verbose` lists. From macOS 11 the minor version is always 0.",
)
def unusable_tags(wheel: Wheel) -> Iterator[WheelProblem]:
    name = wheel.name
    for tag in name.platforms:
        if (match := MACOS_TAG.fullmatch(tag)) and int(match[1]) > 10 and int(match[2]):
            yield defect(f"no installer matches {tag}; it would be macosx_{match[1]}_0_{match[3]}")
        elif match and int(match[1]) == 10 and match[3] == "arm64":
            is_served = any(other.endswith(("_0_arm64", "_universal2")) for other in name.platforms)
            message = f"no installer matches {tag}; Apple silicon starts at macosx_11_0_arm64"
            yield defect(message, tolerable=is_served)
    pair = f"{'.'.join(name.pythons)}-{'.'.join(name.abis)}"
    if name.platforms == ("any",) and "none" not in name.abis:
        yield defect(f"no installer matches {pair}-any, because an ABI needs a platform")
    elif all(python.startswith(("cp3", "py3")) for python in name.pythons) and not tagged_pythons(name):
        # The d of a debug build is real, though no index serves those.
        yield defect(f"no released Python matches the tags {pair}", tolerable=name.abis[0].endswith("d"))


@rule(
    "requires-python",
    ERROR,
    "Requires-Python rules out every Python that the tags allow.",
    "Correct requires-python, or stop building for this Python.",
)
def requires_python(wheel: Wheel) -> Iterator[WheelProblem]:
    if excludes_every_python(wheel):
        tags, first = ".".join(wheel.name.pythons), tagged_pythons(wheel.name)[0]
        yield defect(
            f"Requires-Python {wheel.requires_python} excludes every Python of the tag {tags}, such as {first}"
        )


@rule(
    "extra-undeclared",
    WARNING,
    "A dependency belongs to an extra that Provides-Extra does not list, so pip will not install it.",
    "Declare the extra, or correct its spelling in the marker.",
)
def undeclared_extras(file: Distribution) -> Iterator[WheelProblem]:
    for requirement in file.requirements:
        for extra in re.findall(r'extra == "([^"]+)"', str(requirement.marker)):
            if canonicalize_name(extra) not in file.extras:
                yield defect(f"{requirement.name} is for the extra {extra}, which Provides-Extra does not list")


def _suits(stated: Tag, named: Tag) -> bool:
    """Whether a machine that takes the named tag takes the stated one too, as Linux always takes linux_x86_64."""
    linux = linux_platform(named.platform)
    same_linux = linux and (stated.platform == f"linux_{linux.arch}" or linux_platform(stated.platform) == linux)
    same_python = (stated.interpreter, stated.abi) in ((named.interpreter, named.abi), ("py3", "none"))
    return same_python and bool(same_linux or stated.platform in (named.platform, "any"))


def _folder_parts(file: Distribution) -> tuple[str, str]:
    name, _, version = file.folder.removesuffix(".dist-info").rpartition("-")
    return name, version
