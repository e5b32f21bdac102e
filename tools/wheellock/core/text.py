"""Text files as users save them, read so that they can be written back the same way."""

import codecs
import json
from pathlib import Path

import msgspec

from wheellock.core.errors import InputError
from wheellock.core.sizes import human_size

LARGEST_TEXT_FILE = 64 << 20
_ODD_SPACES = str.maketrans(dict.fromkeys("\t\u00a0\u2007\u202f\u3000\u200b\ufeff", " "))


class TextFile(msgspec.Struct, frozen=True):
    """``text`` has no byte order mark, and the file's own line ends."""

    path: Path
    data: bytes
    text: str
    encoding: str

    @property
    def newline(self) -> str:
        return "\r\n" if "\r\n" in self.text else "\n"

    def encode(self, text: str) -> bytes:
        if self.data.startswith(codecs.BOM_UTF16_BE):  # "utf-16" writes the machine's byte order.
            return codecs.BOM_UTF16_BE + text.encode("utf-16-be")
        return text.encode(self.encoding)


def decode(path: Path, data: bytes) -> TextFile:
    encoding = json.detect_encoding(data)
    fix = "Save it as UTF-8."
    if encoding.endswith(("-le", "-be")):
        raise InputError("encoding", f"the file looks like {encoding.upper()} with no byte order mark", path, fix=fix)
    try:
        return TextFile(path, data, data.decode(encoding), encoding)
    except UnicodeDecodeError as problem:
        message = f"the file's encoding is not {problem.encoding.upper()}: byte 0x{problem.object[problem.start]:02x}"
        raise InputError("encoding", message, path, data.count(b"\n", 0, problem.start) + 1, fix) from None


def with_plain_spaces(text: str) -> str:
    """Of the same length, with a space for each tab, and for each odd space that a web page or an editor put in."""
    return text if text.isascii() and "\t" not in text else text.translate(_ODD_SPACES)


def read_text(path: Path) -> TextFile:
    try:
        if path.stat().st_size > LARGEST_TEXT_FILE:
            message = f"the file is over the limit of {human_size(LARGEST_TEXT_FILE)} for text"
            raise InputError("too-large", message, path, fix="Check that this is the file you meant.")
        return decode(path, path.read_bytes())
    except OSError as problem:
        message = f"cannot read the file: {problem.strerror}"
        raise InputError("unreadable", message, path, fix="Check the path and its permissions.") from None
