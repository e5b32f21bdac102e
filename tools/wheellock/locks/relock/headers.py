"""The header that a lock is to have. Another tool's stays as it is, but for what this run was told to change."""

import hashlib
import os
import re
import shlex
from collections.abc import Collection, Iterable, Iterator, Sequence

from packaging.utils import canonicalize_name

from wheellock.core.addresses import is_local, local_path, without_password
from wheellock.core.config.locks import PATH_KEYS, LockFamily
from wheellock.core.findings import Finding, warning
from wheellock.core.paths import normal, relative
from wheellock.core.platform import Platform
from wheellock.core.wording import listing
from wheellock.locks.files import fill, with_python
from wheellock.locks.formats.command import amended, program_of
from wheellock.locks.formats.header import own_header, pip_compile_header, with_options_line
from wheellock.locks.formats.style import UNSAFE_PACKAGES
from wheellock.locks.relock.freshness import digest
from wheellock.locks.relock.job import LockJob

# Each key of a family that decides what is in a lock, and its flag.
_FLAGS = {
    "constraints": "constraint",
    "extras": "extra",
    "groups": "group",
    "all_extras": "all-extras",
    "override": "override",
    "build_constraint": "build-constraint",
    "resolution": "resolution",
    "universal": "universal",
    "exclude_newer": "exclude-newer",
}
_KNOWN_TO_PIP_COMPILE = ("constraints", "extras", "all_extras")
_UV_SYSTEMS = {
    "linux": "unknown-linux-gnu",
    "musllinux": "unknown-linux-musl",
    "macos": "apple-darwin",
    "windows": "pc-windows-msvc",
}


def header_for(job: LockJob, body: str) -> str:
    if job.is_own:
        return _own(job, body)
    if job.family.header == "none":
        return ""
    noted = [*_flags_to_note(job), *_targets_to_note(job), *_index_flags(job, body)]
    return with_options_line(_foreign(job), shlex.join(noted))


def with_current_command(job: LockJob) -> str:
    """The header of a fresh lock, which only a custom command can change."""
    command = _custom_command(job)
    return header_for(job, job.header.body) if command and command != job.header.command else job.header.comment


def with_input_checksum(job: LockJob, header: str) -> str:
    """`pip-compile-multi verify` compares the header's checksum with the input's lines, sorted and without comments."""
    if "# SHA1:" not in header or len(job.family.sources) != 1:
        return header
    lines = job.options.overlay.read(job.config.root / job.file.filled_family.sources[0]).text.splitlines()
    content = "".join(sorted(line.strip() for line in lines if not line.startswith("#")))
    return re.sub(r"(?<=# SHA1:)\w+", hashlib.sha1(content.encode(), usedforsecurity=False).hexdigest(), header)


def unremembered(job: LockJob) -> Iterator[Finding]:
    """With no header, a flag that the lines do not show would be undone by the next run."""
    if job.family.header == "none" and (lost := sorted(job.file.flagged.intersection(_FLAGS))):
        flags = listing(f"--{_FLAGS[key]}" for key in lost)
        fix = f"Set {listing(key.replace('_', '-') for key in lost)} in the lock's table of the settings."
        yield warning("not-remembered", f"the lock has no header that could hold {flags}", job.path, fix=fix)


def _own(job: LockJob, body: str) -> str:
    family, table = job.family, _table_of(job)
    flags, style_flags = _flags(family, table or LockFamily(), _FLAGS), _style_flags(job, table or LockFamily())
    has_custom_command = job.header.tool == "wheellock" and not program_of(job.header.command or "")
    command = _custom_command(job) or (job.header.command if has_custom_command else None)
    options = [*(flags if command else ()), *style_flags, *_index_flags(job, body)]
    targets = job.file.targets[:1] if family.universal else job.file.targets
    return own_header(targets, command or _own_command(family, table, flags), shlex.join(options), digest(job, body))


def _own_command(family: LockFamily, table: LockFamily | None, flags: Sequence[str]) -> str:
    """It says only what neither the settings nor the defaults do."""
    words, default = ["wheellock", "lock", *flags], LockFamily()
    if not table and family.output != default.output:
        words.append(f"--output-file={family.output}")
    if flags or not (table or default.describes(family)):
        words += family.sources
    return shlex.join(words)


def _style_flags(job: LockJob, table: LockFamily) -> list[str]:
    flags = []
    if not job.style.hashes:
        flags.append("--no-hashes")
    if job.style.extras:
        flags.append("--no-strip-extras")
    if job.inputs.no_deps:
        flags.append("--no-deps")
    return flags + [f"--omit={name}" for name in sorted(job.style.omitted - set(table.omit))]


def _index_flags(job: LockJob, body: str) -> list[str]:
    """
    The extra indexes and links that flags gave. Without them a later run would take their packages for public ones.

    The main index is not among them: it may be this machine's mirror.
    """
    root, given, flags = job.config.root, job.options.indexes, []
    for option, places in (("extra-index-url", given.extra_index_urls), ("find-links", given.find_links)):
        is_forgetting = places == ("",)
        # A flag that changes no pin is no reason to touch a lock.
        if not places or (job.text and body == job.header.body and not is_forgetting):
            flags += [f"--{option}={place}" for place in job.file.provenance.noted.values(option)]
            continue
        for place in filter(None, places):
            if not is_local(place):
                flags.append(f"--{option}={job.addresses.index(place)}")
            elif (path := normal(local_path(place).absolute())).is_relative_to(root):
                flags.append(f"--{option}={relative(path, root)}")
    return flags


def _table_of(job: LockJob) -> LockFamily | None:
    return next((each for each in job.config.settings.lock if each.describes(job.family)), None)


def _foreign(job: LockJob) -> str:
    if job.style.tool is None:
        return job.header.comment
    if _gets_pip_compiles_header(job):
        return pip_compile_header(job.file.target.python, _custom_command(job) or _pip_compile_command(job))
    recorded = job.file.provenance.header
    comment = recorded.comment
    if recorded.command and program_of(recorded.command):
        comment = comment.replace(recorded.command, _amended(job, recorded.command))
    if job.text is None:
        # A sibling's secret is not spread to another file.
        comment = job.addresses.in_text(comment)
    return _retargeted(job, comment)


def _gets_pip_compiles_header(job: LockJob) -> bool:
    """Whether the settings or a flag ask for one that the lock does not have."""
    recorded, command = job.file.provenance.header, _custom_command(job)
    has_other_command = job.family.header is not None and command is not None and command != recorded.command
    return recorded.tool != job.style.tool or has_other_command


def _keys_in_command(job: LockJob) -> Collection[str]:
    """The keys that the command in another tool's header can hold."""
    if job.style.tool is None:
        return ()
    if _gets_pip_compiles_header(job):
        return () if _custom_command(job) else _KNOWN_TO_PIP_COMPILE
    program = program_of(job.file.provenance.header.command or "")
    return _FLAGS if program == "uv" else _KNOWN_TO_PIP_COMPILE if program else ()


def _flags_to_note(job: LockJob) -> list[str]:
    """The flags, of this run or an earlier one, that the command cannot hold or where the settings outrank it."""
    table, default = _table_of(job) or LockFamily(), LockFamily()
    noted = {name for name, _ in job.file.provenance.noted.options}
    given = [key for key, flag in _FLAGS.items() if key in job.file.flagged or flag in noted]
    held = [key for key in _keys_in_command(job) if getattr(table, key) == getattr(default, key)]
    flags = _flags(job.family, table, [key for key in given if key not in held])
    if not _keys_in_command(job):
        # The closing comment names an omitted package only while it is needed.
        known = job.recorded_style.omitted - set(job.file.provenance.noted.values("omit"))
        new = set(map(canonicalize_name, set(job.family.omit) - set(table.omit))) - known
        flags += [f"--omit={name}" for name in sorted(new)]
    return flags


def _targets_to_note(job: LockJob) -> list[str]:
    """Another tool's header has room for one Python and, with uv, one platform. The settings may say the rest."""
    if job.family.universal or job.family.header:
        return []
    table, provenance, flags = _table_of(job) or LockFamily(), job.file.provenance, []
    pythons = dict.fromkeys(target.python for target in job.file.targets)
    platforms = dict.fromkeys(target.platform for target in job.file.targets)
    if len(pythons) > 1 and not table.pythons:
        flags += [f"--python={python}" for python in pythons]
    has_moved = _has_other_platform(job) and _keys_in_command(job) is not _FLAGS
    if (len(platforms) > 1 or has_moved or provenance.noted.values("platform")) and not table.platforms:
        flags += [f"--platform={platform}" for platform in platforms]
    return flags


def _has_other_platform(job: LockJob) -> bool:
    stated = job.file.provenance.platforms
    return bool(stated) and job.file.target.platform.family not in (platform.family for platform in stated)


def _flags(family: LockFamily, base: LockFamily, keys: Iterable[str]) -> list[str]:
    """The flags that make ``family`` out of ``base``."""
    words = []
    for key in keys:
        value, known = getattr(family, key), getattr(base, key)
        if not isinstance(value, bool):
            new = [each for each in _listed(value) if each not in _listed(known)]
            words += [f"--{_FLAGS[key]}={without_password(each)}" for each in new]
        elif value and not known:
            words.append(f"--{_FLAGS[key]}")
    return words


def _listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or ()


def _custom_command(job: LockJob) -> str | None:
    custom = os.environ.get("CUSTOM_COMPILE_COMMAND") or job.family.command
    return custom and re.sub(r"\S+", lambda word: job.addresses.index(word[0]), fill(custom, job.file.target))


def _pip_compile_command(job: LockJob) -> str:
    family, style = job.file.filled_family, job.style
    flags = [*_flags(family, LockFamily(), _KNOWN_TO_PIP_COMPILE), "--no-emit-index-url"]
    flags += [f"--unsafe-package={name}" for name in style.omitted] or ["--allow-unsafe"]
    flags += ["--generate-hashes"] if style.hashes else []
    flags += ["--no-strip-extras" if style.extras else "--strip-extras"]
    flags += [f"--output-file={relative(job.path, job.config.root)}"]
    return shlex.join(["pip-compile", *sorted(flags), *family.sources])


def _amended(job: LockJob, command: str) -> str:
    """The command with the flags of this run, so that a bot that replays it gets the same lock."""
    folder, root = job.file.provenance.folder or job.config.root, job.config.root
    filled = job.file.filled_family
    paths = {key: tuple(relative(root / each, folder) for each in _listed(getattr(filled, key))) for key in PATH_KEYS}
    keys = [key for key in _keys_in_command(job) if key in job.file.flagged]
    changes = {_FLAGS[key]: _flags(job.family.changed(paths), LockFamily(), [key]) for key in keys}
    changes |= _style_changes(job)
    if program_of(command) == "uv" and _has_other_platform(job):
        changes["python-platform"] = [f"--python-platform={_uv_spelling(job.file.target.platform)}"]
    return amended(command, changes, [word for words in changes.values() for word in words]) if changes else command


def _style_changes(job: LockJob) -> dict[str, list[str]]:
    """For each option that a flag has changed, the words that now spell it. One that holds already changes none."""
    flagged, old, new = job.file.flagged, job.recorded_style, job.style
    is_uv, changes = old.tool == "uv", dict[str, list[str]]()
    if "hashes" in flagged and new.hashes != old.hashes:
        changes["generate-hashes"] = ["--generate-hashes"] if new.hashes else []
    had_extras = False if is_uv and old.extras is None else old.extras
    if "strip_extras" in flagged and new.extras != had_extras:
        changes["strip-extras"] = ["--no-strip-extras" if new.extras else "--strip-extras"]
    if "omit" in flagged and new.omitted != old.omitted:
        omitted = new.omitted - new.deleted
        if is_uv:
            changes["omit"] = [f"--no-emit-package={name}" for name in sorted(omitted)]
        else:
            named = [] if omitted == UNSAFE_PACKAGES else sorted(omitted)
            changes["omit"] = [f"--unsafe-package={name}" for name in named]
            changes["allow-unsafe"] = [] if omitted else ["--allow-unsafe"]
    return changes


def _uv_spelling(platform: Platform) -> str:
    if platform.system == "linux" and platform.level:
        return f"{platform.arch}-manylinux_{platform.level[0]}_{platform.level[1]}"
    return f"{platform.arch}-{_UV_SYSTEMS[platform.system]}"


def _retargeted(job: LockJob, comment: str) -> str:
    """A lock that has been given another Python says so. One that is named for its Python is left alone."""
    stated, python = next(iter(job.file.provenance.pythons), None), job.file.target.python
    if stated and stated.version != python.version and "{python" not in job.family.output:
        return with_python(comment, stated, python, dotted_only=True)
    return comment
