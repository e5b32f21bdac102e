"""Puts a published wheel back as its build left it, with the bundled libraries in a folder apart."""

import posixpath
import re
import struct
import zipfile
from pathlib import Path

from tests.support.dists import build_wheel

_DELVEWHEEL_HASH = re.compile(rb"-[0-9a-f]{32}\.dll\0")
_DELVEWHEEL_PATCH = re.compile(rb'(?:"""""" )?# start delvewheel patch.*?# end delvewheel patch\r?\n', re.DOTALL)
_MACHO_MAGICS = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
# Libraries, weak libraries, re-exported libraries, and a library's own name.
_NAMING_COMMANDS = (0xC, 0x80000018, 0x8000001F, 0xD)


def made_raw(published, folder):
    """The new wheel, in ``folder``, and the folder of its libraries."""
    name, version, tag = Path(published).stem.split("-", 2)
    tag = re.sub(r"manylinux.*_x86_64", "linux_x86_64", tag)
    with zipfile.ZipFile(published) as archive:
        files = {
            member: archive.read(member) for member in archive.namelist() if not re.search(r"/$|\.dist-info/", member)
        }
    undo = _without_delvewheel if "win" in tag else _without_delocate
    files = {member: undo(member, data) for member, data in files.items()}
    libraries = Path(folder, "libraries")
    libraries.mkdir(parents=True, exist_ok=True)
    for member in list(files):
        if re.search(r"\.dylibs/|\.libs/", member):
            file_name = re.sub(r"-[0-9a-f]{32}\.dll$", ".dll", posixpath.basename(member))
            (libraries / file_name).write_bytes(files.pop(member))
    return build_wheel(folder, name, version, tag, files=files), libraries


def _without_delvewheel(member, data):
    if member.endswith(".py"):
        return _DELVEWHEEL_PATCH.sub(b"", data)
    if data.startswith(b"MZ"):
        return _DELVEWHEEL_HASH.sub(lambda found: b".dll".ljust(len(found[0]), b"\0"), data)
    return data


def _without_delocate(_, data):
    """Each bundled name becomes /opt/lib/NAME, which is shorter. That leaves the signature stale, as an edit does."""
    if not data.startswith(_MACHO_MAGICS):
        return data
    edited = bytearray(data)
    for start in slice_offsets(data):
        for command, place, size in load_commands(data, start):
            if command in _NAMING_COMMANDS:
                name = data[place + 24 : place + size].rstrip(b"\0")
                if name.startswith((b"@loader_path/", b"/DLC/")):
                    edited[place + 24 : place + size] = (b"/opt/lib/" + name.rpartition(b"/")[2]).ljust(
                        size - 24, b"\0"
                    )
    return bytes(edited)


def slice_offsets(data):
    if not data.startswith(b"\xca\xfe\xba\xbe"):
        return [0]
    return [struct.unpack_from(">I", data, 16 + 20 * index)[0] for index in range(int.from_bytes(data[4:8]))]


def load_commands(data, start):
    """The number, the offset and the size of each command of a 64-bit slice."""
    place = start + 32
    for _ in range(struct.unpack_from("<I", data, start + 16)[0]):
        command, size = struct.unpack_from("<2I", data, place)
        yield command, place, size
        place += size
