"""How a lock is written, so that a change to it looks as its own tool would have made it."""

from typing import Literal

import msgspec
from packaging.utils import canonicalize_name

from wheellock.locks.formats.command import DELETED, Command
from wheellock.locks.formats.header import Header, Tool
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.requirements import LockDocument, split_comments

# pip-compile leaves these out or, with --allow-unsafe, sets them apart at the end.
UNSAFE_PACKAGES = frozenset({"distribute", "pip", "setuptools"})
Annotations = Literal["split", "line", "none"]


class LockStyle(msgspec.Struct, frozen=True, kw_only=True):
    """The choices of form that a lock keeps. The defaults are those of a new one."""

    # None where the lock has no header that tells.
    tool: Tool | None = "wheellock"
    hashes: bool = True
    # None where nothing shows yet whether extras are kept.
    extras: bool | None = True
    annotations: Annotations = "split"
    # Whether a pin repeats the marker of its line in the input.
    markers: bool = True
    # Whether the index lines of the input are repeated.
    index_lines: bool = True
    # A comment that every pin has, such as uv's "# from INDEX".
    shared_comments: tuple[str, ...] = ()
    omitted: frozenset[str] = frozenset()
    # Those of them that a script deletes from the finished lock, so that no comment names them.
    deleted: frozenset[str] = frozenset()
    # The packages that are pinned in the closing block.
    set_apart: frozenset[str] = UNSAFE_PACKAGES


def own_style(command: Command) -> LockStyle:
    """Of a lock with wheellock's header, which records every choice that differs from the first release's."""
    return LockStyle(hashes=command.switch("hashes") is not False, extras=command.switch("strip-extras") is False)


def foreign_style(header: Header, command: Command, document: LockDocument) -> LockStyle:
    """The lines of a lock count for more than its command, which a bot or a script may not have used."""
    lock = document.lock
    is_uv = header.tool == "uv"
    pinned_apart = {each.pin.name for each in document.statements if each.pin and each.start > document.footer}
    unsafe = _unsafe_packages(header, command, lock)
    allows_unsafe = command.switch("allow-unsafe") or pinned_apart or _is_from_bazel(header)
    omits_unsafe = lock.omitted or (header.tool and not allows_unsafe)
    omitted = (lock.omitted | unsafe) - lock.names if omits_unsafe else frozenset()
    deleted = frozenset(map(canonicalize_name, command.values(DELETED))) - lock.names - lock.omitted
    return LockStyle(
        tool=header.tool,
        hashes=_has_hashes(command, document),
        extras=_keeps_extras(command, lock),
        annotations=_annotations(command, document),
        markers=not is_uv or command.switch("strip-markers") is False,
        index_lines=bool(lock.options) or (header.tool == "pip-compile" and _emits_index_lines(header, command)),
        shared_comments=_shared_comments(document),
        omitted=omitted | deleted,
        deleted=deleted,
        set_apart=frozenset() if is_uv else (unsafe - lock.names) | pinned_apart,
    )


def _is_from_bazel(header: Header) -> bool:
    """rules_python always passes --allow-unsafe and --no-emit-index-url."""
    return "bazel" in (header.command or "")


def _unsafe_packages(header: Header, command: Command, lock: Lock) -> frozenset[str]:
    """Those that the command names, else pip-compile's own, unless the lock shows that it was given others."""
    if named := command.values("omit"):
        return frozenset(map(canonicalize_name, named))
    return UNSAFE_PACKAGES if header.tool != "uv" and lock.omitted <= UNSAFE_PACKAGES else frozenset()


def _has_hashes(command: Command, document: LockDocument) -> bool:
    if any("--hash" in each.code for each in document.statements):
        return True
    has_hashable_pins = any(pin.version for pin in document.lock.pins)
    return not has_hashable_pins and bool(command.switch("generate-hashes"))


def _keeps_extras(command: Command, lock: Lock) -> bool | None:
    if any(pin.extras for pin in lock.pins):
        return True
    strips = command.switch("strip-extras")
    return None if strips is None else not strips


def _emits_index_lines(header: Header, command: Command) -> bool:
    is_silenced = False in (command.switch("emit-index-url"), command.switch("emit-options"))
    return not is_silenced and not _is_from_bazel(header)


def _shared_comments(document: LockDocument) -> tuple[str, ...]:
    pinned = [each for each in document.statements if each.pin]
    first = [line for each in pinned[:1] for line in split_comments(each.comments)[1] if line.startswith("# from ")]
    return tuple(line for line in first if all(line in each.comments for each in pinned))


def _annotations(command: Command, document: LockDocument) -> Annotations:
    pinned = [each for each in document.statements if each.pin]
    annotated = [each for each in pinned if each.pin and each.pin.via]
    if not annotated and (pinned or command.switch("annotate") is False):
        return "none"
    first_lines = (each.comments.lstrip("\n").partition("\n")[0] for each in annotated)
    is_inline = any(not each.comments.startswith(("\n", " \\\n")) for each in annotated)
    has_commas = any(", " in line for line in first_lines)
    return "line" if is_inline or has_commas or command.value("annotation-style") == "line" else "split"
