"""Rewrites the load commands of a Mach-O file with macholib, and then signs it with repairwheel's signer."""

import errno
import importlib.util
import struct
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from macholib import mach_o
from macholib.MachO import MachO, lc_str_value

from wheellock.wheels.binaries.signature import has_certificate, has_entitlements
from wheellock.wheels.rename.bundling.backend import CannotBundleError

# repairwheel's __init__.py is not run. It only looks up its own version, which takes as long as a small wheel does.
if "repairwheel" not in sys.modules and (_package := importlib.util.find_spec("repairwheel")):
    sys.modules["repairwheel"] = importlib.util.module_from_spec(_package)

from repairwheel.macos.machosign import SigningException, ad_hoc_sign

_LINKS = (
    mach_o.LC_LOAD_DYLIB,
    mach_o.LC_LOAD_WEAK_DYLIB,
    mach_o.LC_REEXPORT_DYLIB,
    mach_o.LC_LOAD_UPWARD_DYLIB,
)
_SEGMENTS = (mach_o.LC_SEGMENT, mach_o.LC_SEGMENT_64)
_SIGNATURE_COMMAND_SIZE = 16
_ZERO_FILLED_SECTIONS = (0x1, 0xC, 0x12)
_LAST_COMMAND = 0x7F


class _OpaqueCommand(mach_o.Structure):  # type: ignore[misc]  # macholib has no types.
    """A load command that is newer than macholib, which then keeps its bytes as they are."""

    _fields_ = ()


# The signer gives macholib no leave to pass over unknown commands, and each Xcode may bring new ones.
for _number in range(1, _LAST_COMMAND):
    for _command in (_number, _number | mach_o.LC_REQ_DYLD):
        mach_o.LC_REGISTRY.setdefault(_command, _OpaqueCommand)


class HeaderChanges(msgspec.Struct, frozen=True):
    """What to change in every slice of a file. ``new_rpath`` returns None for one that is to go."""

    links: Mapping[str, str]
    new_rpath: Callable[[str], str | None]
    install_name: str | None


def edit_and_sign(file: str, scratch: Path, changes: HeaderChanges) -> bool:
    """
    ``file`` is for messages. The signature comes last, and takes its identifier from the scratch file's name.
    Returns whether it has replaced one that was made with a certificate.
    """
    try:
        image = MachO(str(scratch))
        had_certificate = False
        for header in image.headers:
            signature = _old_signature(scratch, header)
            had_certificate |= has_certificate(signature)
            _check_nothing_is_lost(file, header, signature)
            header.commands = _edited_commands(header, changes)
            _fit_in_header(file, header)
        with scratch.open("r+b") as output:
            image.write(output)
        # macholib holds every section in memory, and the signer is about to read them again.
        del image, header
        ad_hoc_sign(str(scratch))
    except (ValueError, OverflowError, OSError, struct.error, SigningException) as problem:
        # macholib raises an OSError with no number for a table that lies outside the file.
        if isinstance(problem, OSError) and problem.errno not in (None, errno.EINVAL):
            raise
        message = f"{file} cannot be edited and signed: {problem}"
        raise CannotBundleError("cannot-bundle", message, "Link it again, and let no other tool change it.") from None
    return had_certificate


def _edited_commands(header: Any, changes: HeaderChanges) -> list[Any]:
    """From macOS 15.4, dyld refuses a file that has the same rpath or the same link twice."""
    edited, rpaths = [], set()
    links = {_text(command, command[1].name) for command in header.commands if command[0].cmd in _LINKS}
    links -= changes.links.keys()
    for command in header.commands:
        kind, fields, _ = command
        if kind.cmd == mach_o.LC_ID_DYLIB and changes.install_name:
            command = _with_text(command, "name", changes.install_name)
        elif kind.cmd in _LINKS and (name := changes.links.get(_text(command, fields.name))):
            # Symbols refer to links by their order, so of two that now lead to one copy, neither can go.
            while name in links:
                name = name.replace("/", "/./", 1)
            links.add(name)
            command = _with_text(command, "name", name)
        elif kind.cmd == mach_o.LC_RPATH:
            rpath = changes.new_rpath(_text(command, fields.path))
            if rpath is None or rpath in rpaths:
                continue
            rpaths.add(rpath)
            command = _with_text(command, "path", rpath)
        edited.append(command)
    return edited


def _text(command: Any, offset: int) -> str:
    text: bytes = lc_str_value(offset, command)
    return text.partition(b"\0")[0].decode(errors="replace")


def _with_text(command: Any, field: str, text: str) -> Any:
    """Whatever lies between the fields and the text stays: since Xcode 16, a link may have its flags there."""
    kind, fields, data = command
    start = int(getattr(fields, field))
    between = data[: start - (kind.cmdsize - len(data))]
    size = start + len(text.encode()) + 1
    kind.cmdsize = size + -size % 8
    return kind, fields, between + text.encode().ljust(kind.cmdsize - start, b"\0")


def _fit_in_header(file: str, header: Any) -> None:
    """The commands must end before the code starts, with room for one more if the slice has no signature yet."""
    if _first_section(header) < header.low_offset:
        # macholib takes some kinds of section for empty, and would write zeros over them.
        raise ValueError("its first section is of an unusual kind")
    size = sum(kind.cmdsize for kind, _, _ in header.commands)
    is_signed = any(kind.cmd == mach_o.LC_CODE_SIGNATURE for kind, _, _ in header.commands)
    end = header.total_size - header.header.sizeofcmds + size + (0 if is_signed else _SIGNATURE_COMMAND_SIZE)
    if end > header.low_offset:
        message = f"the header of {file} lacks {end - header.low_offset} bytes of room for its new load commands"
        raise CannotBundleError("no-header-room", message, "Link it with -Wl,-headerpad_max_install_names.")
    header.header.ncmds = len(header.commands)
    header.changedHeaderSizeBy(size - header.header.sizeofcmds)


def _first_section(header: Any) -> int:
    sections = [section for kind, _, data in header.commands if kind.cmd in _SEGMENTS for section in data]
    stored = [section for section in sections if section.size and section.flags & 0xFF not in _ZERO_FILLED_SECTIONS]
    offsets: list[int] = [section.offset for section in stored if section.offset]
    return min([header.low_offset, *offsets])


def _old_signature(scratch: Path, header: Any) -> bytes:
    for kind, fields, _ in header.commands:
        if kind.cmd == mach_o.LC_CODE_SIGNATURE:
            with scratch.open("rb") as binary:
                binary.seek(header.offset + fields.dataoff)
                return binary.read(fields.datasize)
    return b""


def _check_nothing_is_lost(file: str, header: Any, signature: bytes) -> None:
    """The signer cuts a slice off after its last segment, and writes no entitlements. A library's have no effect."""
    ends = [fields.fileoff + fields.filesize for kind, fields, _ in header.commands if kind.cmd in _SEGMENTS]
    if not ends or max(ends) > header.size:
        raise ValueError("its segments are missing or cut short")
    if header.size > max(ends):
        message = f"{file} must be signed, and has data after its last segment, where the signature would go"
        raise CannotBundleError("cannot-bundle", message, "Put that data in a section, or in a file of its own.")
    if header.header.filetype == mach_o.MH_EXECUTE and has_entitlements(signature):
        message = f"{file} must be edited, and would lose the entitlements in its signature"
        fix = "Before you sign it, link it by @loader_path to libraries in the package, with no absolute rpath."
        raise CannotBundleError("cannot-bundle", message, fix)
