"""Another tool's header. It stays as it is, but for what this run was told to change."""

import shlex
from collections.abc import Collection

from packaging.utils import canonicalize_name

from wheellock.core.config.locks import PATH_KEYS, LockFamily
from wheellock.core.paths import relative
from wheellock.core.platform import Platform
from wheellock.locks.files import with_python
from wheellock.locks.formats.command import amended, program_of
from wheellock.locks.formats.header import pip_compile_header, with_options_line
from wheellock.locks.formats.style import UNSAFE_PACKAGES
from wheellock.locks.relock.headers.flags import FLAGS, custom_command, flags_for, listed, table_of
from wheellock.locks.relock.job import LockJob

_KNOWN_TO_PIP_COMPILE = ("constraints", "extras", "all_extras")
_UV_SYSTEMS = {
    "linux": "unknown-linux-gnu",
    "musllinux": "unknown-linux-musl",
    "macos": "apple-darwin",
    "windows": "pc-windows-msvc",
}


def foreign_header(job: LockJob) -> str:
    noted = [*_flags_to_note(job), *_targets_to_note(job)]
    return with_options_line(_comment(job), shlex.join(noted))


def _comment(job: LockJob) -> str:
    if job.style.tool is None:
        return job.header.comment
    if _gets_pip_compiles_header(job):
        return pip_compile_header(job.file.target.python, custom_command(job) or _pip_compile_command(job))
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
    recorded, command = job.file.provenance.header, custom_command(job)
    has_other_command = job.family.header is not None and command is not None and command != recorded.command
    return recorded.tool != job.style.tool or has_other_command


def _keys_in_command(job: LockJob) -> Collection[str]:
    """The keys that the command in another tool's header can hold."""
    if job.style.tool is None:
        return ()
    if _gets_pip_compiles_header(job):
        return () if custom_command(job) else _KNOWN_TO_PIP_COMPILE
    program = program_of(job.file.provenance.header.command or "")
    if program == "uv":
        return FLAGS
    return _KNOWN_TO_PIP_COMPILE if program else ()


def _flags_to_note(job: LockJob) -> list[str]:
    """The flags, of this run or an earlier one, that the command cannot hold or where the settings outrank it."""
    table, default = table_of(job) or LockFamily(), LockFamily()
    noted = {name for name, _ in job.file.provenance.noted.options}
    given = [key for key, flag in FLAGS.items() if key in job.file.flagged or flag in noted]
    held = [key for key in _keys_in_command(job) if getattr(table, key) == getattr(default, key)]
    flags = flags_for(job.family, table, [key for key in given if key not in held])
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
    table, provenance, flags = table_of(job) or LockFamily(), job.file.provenance, []
    pythons = dict.fromkeys(target.python for target in job.file.targets)
    platforms = dict.fromkeys(target.platform for target in job.file.targets)
    if len(pythons) > 1 and not table.pythons:
        flags += [f"--python={python}" for python in pythons]
    has_moved = _has_other_platform(job) and _keys_in_command(job) is not FLAGS
    if (len(platforms) > 1 or has_moved or provenance.noted.values("platform")) and not table.platforms:
        flags += [f"--platform={platform}" for platform in platforms]
    return flags


def _has_other_platform(job: LockJob) -> bool:
    stated = job.file.provenance.platforms
    return bool(stated) and job.file.target.platform.family not in (platform.family for platform in stated)


def _pip_compile_command(job: LockJob) -> str:
    family, style = job.file.filled_family, job.style
    flags = [*flags_for(family, LockFamily(), _KNOWN_TO_PIP_COMPILE), "--no-emit-index-url"]
    flags += [f"--unsafe-package={name}" for name in style.omitted] or ["--allow-unsafe"]
    if style.hashes:
        flags.append("--generate-hashes")
    flags += ["--no-strip-extras" if style.extras else "--strip-extras"]
    flags += [f"--output-file={relative(job.path, job.config.root)}"]
    return shlex.join(["pip-compile", *sorted(flags), *family.sources])


def _amended(job: LockJob, command: str) -> str:
    """The command with the flags of this run, so that a bot that replays it gets the same lock."""
    folder, root = job.file.provenance.folder or job.config.root, job.config.root
    filled = job.file.filled_family
    paths = {key: tuple(relative(root / each, folder) for each in listed(getattr(filled, key))) for key in PATH_KEYS}
    keys = [key for key in _keys_in_command(job) if key in job.file.flagged]
    changes = {FLAGS[key]: flags_for(job.family.changed(paths), LockFamily(), [key]) for key in keys}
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
    if stated and stated.version != python.version and not job.family.is_per_python:
        return with_python(comment, stated, python, dotted_only=True)
    return comment
