"""What PyPI refuses at upload, though installers accept it. `pypi = false` in the settings turns these off."""

import io
import re
from collections.abc import Iterator
from email.utils import getaddresses
from typing import Any, cast

from packaging.version import Version

from wheellock.core.sizes import human_size
from wheellock.wheels.archive.directory import REPACK
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.platforms.macos.audit import ARCHITECTURES
from wheellock.wheels.verify.checks.archive import FATAL_FLAWS
from wheellock.wheels.verify.checks.metadata import ESSENTIAL_FIELDS, field_errors
from wheellock.wheels.verify.checks.rule import ERROR, NOTE, WARNING, Rule, as_problem, defect, rule

_LINUX_ARCHITECTURES = "x86_64|i686|aarch64|armv7l|ppc64le|s390x"
_ACCEPTED_PLATFORM = re.compile(
    rf"""
      any | win32 | win_ (?: amd64 | arm64 | ia64 ) | linux_armv[67]l
    | manylinux (?: 1 | 2010 ) _ (?: x86_64 | i686 )
    | manylinux (?: 2014 | _\d+_\d+ ) _ (?: {_LINUX_ARCHITECTURES} | ppc64 )
    | (?: many | musl ) linux_\d+_\d+_ (?: {_LINUX_ARCHITECTURES} | riscv64 )
    | macosx_ (?: 10_\d+ | (?: 1[1-5] | 2[6-9] | [3-9]\d ) _0 ) _ (?: {"|".join(ARCHITECTURES)} )    # 15 led to 26.
    | ios_\d+_\d+_ (?: arm64 | x86_64 ) _iphone (?: os | simulator )
    | android_\d+_ (?: armeabi_v7a | arm64_v8a | x86 | x86_64 )
    | pyemscripten_\d+_\d+_wasm32
    """,
    re.VERBOSE,
)
_BOMB_SIZE, _BOMB_RATIO = 64 << 20, 50
_LONGEST_RST = 2 << 20
_LONGEST_SUMMARY, _LONGEST_LABEL = 512, 32
_EMAIL = re.compile(r"[^@\s]+@(?:[\w-]+\.)+(?!(?:invalid|local|localhost|test)$)[\w-]+")
_URL = re.compile(r"https?://[^/\s]+(?:[/?#].*)?", re.IGNORECASE)
_MARKDOWN = re.compile(r"\A\s*# \w|^```\w|\]\(https?://", re.MULTILINE)
_CORRECT = "Correct it in pyproject.toml or setup.py, and build again."

RELAYED = (
    Rule("zip-data-descriptor", ERROR, "A member has a data descriptor, as when a zip is written to a pipe.", REPACK),
    Rule("zip-name-encoding", ERROR, "A name is not stored and marked as UTF-8.", REPACK),
    Rule("zip-comment", ERROR, "A member has a zip comment.", REPACK),
    Rule("zip-extra-field", ERROR, "A member has a repeated or malformed extra field.", REPACK),
    Rule("zip-stray-bytes", ERROR, "There are bytes before, between or after the zip's records.", REPACK),
    Rule("zip-end-record", ERROR, "The end record has a wrong count or offset, or ZIP64 extensible data.", REPACK),
)


def relayed(wheel: Wheel) -> Iterator[WheelProblem]:
    return (as_problem(flaw) for flaw in wheel.scan.flaws if flaw.code not in FATAL_FLAWS)


@rule(
    "compression-ratio",
    ERROR,
    "The wheel unpacks to over 64 MiB and over 50 times its size, which PyPI takes for a zip bomb.",
    "Leave out the padding or repetitive data, or generate it on first use.",
)
def compression_ratio(wheel: Wheel) -> Iterator[WheelProblem]:
    members = wheel.scan.members.values()
    if (unpacked := sum(member.size for member in members)) > max(_BOMB_SIZE, _BOMB_RATIO * wheel.scan.size):
        largest, ratio = max(members, key=lambda member: member.size).name, unpacked // wheel.scan.size
        yield defect(f"it unpacks to {human_size(unpacked)}, a compression ratio of {ratio}; the largest is {largest}")


@rule(
    "name-not-normalised",
    ERROR,
    "The file name does not spell the project in lower case with underscores, or not as the dist-info folder does.",
    "Build with a recent backend, such as setuptools 75.8.1 or later.",
)
def normalised_name(wheel: Wheel) -> Iterator[WheelProblem]:
    name = wheel.name
    if name.project != (normal := wheel.project.replace("-", "_")):
        yield defect(f"the file name has {name.project}, and PyPI takes only the normalised name {normal}")
    elif wheel.dist_info != (expected := f"{name.project}-{name.version}.dist-info"):
        yield defect(f"the metadata is in {wheel.dist_info}, and PyPI looks for it in {expected}")


@rule(
    "local-version",
    ERROR,
    "The version has a local part, such as `+dirty`.",
    "Build from a clean, tagged checkout, or set the version with `wheellock rename --version`.",
)
def local_version(file: Distribution) -> Iterator[WheelProblem]:
    if Version(file.version).local:
        yield defect(f"{file.version} is a local version, which PyPI refuses")


@rule(
    "platform-refused",
    ERROR,
    "PyPI does not take a platform tag, such as `linux_x86_64`.",
    "Run `wheellock rename` to give the wheel the tag that it earns.",
)
def platforms(wheel: Wheel) -> Iterator[WheelProblem]:
    for tag in wheel.name.platforms:
        if not _ACCEPTED_PLATFORM.fullmatch(tag):
            yield defect(f"PyPI refuses the platform tag {tag}")


@rule(
    "direct-dependency",
    ERROR,
    "A dependency is a URL, even if only behind an extra.",
    "Depend on a published version, or move it to a dependency group.",
)
def direct_dependencies(file: Distribution) -> Iterator[WheelProblem]:
    others = (*file.metadata.get("provides_dist", ()), *file.metadata.get("obsoletes_dist", ()))
    direct = [str(each) for each in file.requirements if each.url] + [line for line in others if "@" in line]
    return (defect(f"PyPI refuses the direct URL dependency {line}") for line in direct)


@rule("classifier", ERROR, "A classifier is unknown to PyPI, deprecated, or `Private ::`.", _CORRECT)
def classifiers(file: Distribution) -> Iterator[WheelProblem]:
    import trove_classifiers

    for classifier in file.metadata.get("classifiers", ()):
        if classifier in trove_classifiers.deprecated_classifiers:
            yield defect(f"the classifier {classifier!r} is deprecated")
        elif classifier not in trove_classifiers.classifiers:
            yield defect(f"the classifier {classifier!r} is not one that PyPI knows")


@rule(
    "metadata-refused",
    ERROR,
    "A field is malformed or too long, an address is invalid, or there is both License and License-Expression.",
    _CORRECT,
)
def refused_fields(file: Distribution) -> Iterator[WheelProblem]:
    fields = file.metadata
    yield from map(defect, field_errors(file, essential=False))
    if fields.get("metadata_version") == "2.0":
        yield defect(f"{file.metadata_file}: PyPI no longer takes Metadata-Version 2.0")
    if (length := len(fields.get("summary", ""))) > _LONGEST_SUMMARY:
        yield defect(f"{file.metadata_file}: Summary has {length} characters, and PyPI takes {_LONGEST_SUMMARY}")
    if fields.get("license") and fields.get("license_expression"):
        yield defect(f"{file.metadata_file}: License and License-Expression cannot both be given")
    for field, value in (("Author", fields.get("author_email")), ("Maintainer", fields.get("maintainer_email"))):
        # PyPI looks at a field only if it holds one address.
        addresses = [address for _, address in getaddresses([value or ""])]
        if len(addresses) == 1 and addresses[0] and not _EMAIL.fullmatch(addresses[0]):
            yield defect(f"{file.metadata_file}: {field}-email {value!r} is not a valid email address")
    yield from map(defect, _url_errors(file))
    yield from map(defect, _relation_errors(file))


@rule(
    "metadata-unrecognised",
    ERROR,
    "A field is unknown, repeated, blank or newer than Metadata-Version, so twine refuses to upload the file.",
    "Build with a recent version of the backend.",
)
def unrecognised_fields(file: Distribution) -> Iterator[WheelProblem]:
    for field in file.unparsed_metadata:
        if field.replace("-", "_") not in ESSENTIAL_FIELDS:
            yield defect(f"{file.metadata_file}: the field {field!r} is unknown, repeated or malformed")
    yield from (defect(f"{file.metadata_file}: {text}") for text in _refused_by_twine(file))


@rule(
    "license-file-missing",
    ERROR,
    "From Metadata-Version 2.4, a License-File is not in the `licenses` folder of dist-info, or not in the sdist.",
    "Correct license-files, and check that the file is there when the wheel is built.",
)
def license_files(file: Distribution) -> Iterator[WheelProblem]:
    if file.has_standard_license_files and file.metadata.get("license_files"):
        members = file.member_sizes()
        for name in file.metadata.get("license_files", ()):
            if (member := file.license_member(name)) not in members:
                yield defect(f"License-File names {name}, and {member} is not in the archive", member)


@rule(
    "description-unrenderable",
    ERROR,
    "The description is reStructuredText, as it is by default, and does not render.",
    "Correct the README. If it is Markdown, give its content type as text/markdown.",
)
def description(file: Distribution) -> Iterator[WheelProblem]:
    text, kind = file.metadata.get("description", ""), file.metadata.get("description_content_type", "text/x-rst")
    if not (text and kind.lower().startswith("text/x-rst")):
        return
    if len(text) > _LONGEST_RST:
        yield defect(f"the description (README) is over the limit of {human_size(_LONGEST_RST)} for reStructuredText")
        return
    from readme_renderer.rst import render

    complaints = io.StringIO()
    try:
        rendered = render(text, stream=complaints)
    except RecursionError:
        rendered, complaints = None, io.StringIO("it is nested too deeply")
    if rendered is None:
        cause = complaints.getvalue().strip().partition("\n")[0].replace("<string>:", "line ")
        yield defect(f"the description (README) does not render as reStructuredText: {cause}")


@rule(
    "description-type",
    WARNING,
    "The description looks like Markdown and has no content type, so PyPI shows it as reStructuredText.",
    "Name the file in the `readme` key of pyproject.toml, or set long_description_content_type to text/markdown.",
)
def description_type(file: Distribution) -> Iterator[WheelProblem]:
    if "description_content_type" not in file.metadata and _MARKDOWN.search(file.metadata.get("description", "")):
        yield defect("the description (README) looks like Markdown, and has no Description-Content-Type")


@rule(
    "description-absent",
    NOTE,
    "There is no description, or it has no content type. `twine check` warns of both, and PyPI accepts both.",
    "Name the README in the `readme` key of pyproject.toml, or set long_description and its content type.",
)
def description_absent(file: Distribution) -> Iterator[WheelProblem]:
    text = file.metadata.get("description", "").strip()
    if "name" not in file.metadata:
        return  # The metadata cannot be read at all, which is reported.
    if text in ("", "UNKNOWN"):
        yield defect("there is no description, so the project's page on PyPI will be blank")
    elif "description_content_type" not in file.metadata and not _MARKDOWN.search(text):
        yield defect("the description has no content type, so PyPI reads it as reStructuredText")


@rule("script-name", ERROR, "A script's name has more than letters, digits, dots, dashes and underscores.", _CORRECT)
def script_names(wheel: Wheel) -> Iterator[WheelProblem]:
    for entry in wheel.entry_points:
        if entry.is_script and not re.fullmatch(r"[\w.-]+", entry.name):
            yield defect(f"PyPI refuses the script name {entry.name!r} in entry_points.txt")


def _relation_errors(file: Distribution) -> Iterator[str]:
    """PyPI reads these two as requirements, which the metadata library does not."""
    from packaging.requirements import InvalidRequirement, Requirement

    provides, obsoletes = file.metadata.get("provides_dist", ()), file.metadata.get("obsoletes_dist", ())
    for field, lines in (("Provides-Dist", provides), ("Obsoletes-Dist", obsoletes)):
        for line in lines:
            try:
                Requirement(line)
            except (InvalidRequirement, RecursionError):
                yield f"{file.metadata_file}: {field} {line!r} is not a valid requirement"


def _url_errors(file: Distribution) -> Iterator[str]:
    fields = file.metadata
    urls = {"Home-page": fields.get("home_page"), "Download-URL": fields.get("download_url")}
    urls = {field: url for field, url in urls.items() if url}
    for label, url in fields.get("project_urls", {}).items():
        urls[f"Project-URL {label}"] = url
        if not 0 < len(label) <= _LONGEST_LABEL:
            yield f"{file.metadata_file}: the Project-URL label {label!r} must have 1 to {_LONGEST_LABEL} characters"
    for field, address in urls.items():
        if not _URL.fullmatch(address or ""):
            yield f"{file.metadata_file}: {field} {address!r} is not a valid http or https URL"


def _refused_by_twine(file: Distribution) -> list[str]:
    """Its objections to fields that are too new, empty or UNKNOWN. The other rules have made the rest."""
    from packaging.metadata import InvalidMetadata, Metadata

    # setuptools wrote License-File for years before it was a standard, and upload tools allow for that.
    fields = {key: value for key, value in file.raw_metadata.items() if key != "license_files"}
    if "requires_dist" in fields:
        fields["requires_dist"] = []  # They are slow to parse again, and only their presence matters.
    blank = {key.replace("_", "-") for key in fields if key not in file.metadata}
    try:
        Metadata.from_raw(cast(Any, fields))
    except ExceptionGroup as group:
        objections = (each for each in group.exceptions if isinstance(each, InvalidMetadata))
        return sorted(str(each) for each in objections if each.field in blank or "introduced" in str(each))
    except RecursionError:
        pass
    return []
