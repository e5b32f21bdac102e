"""Takes credentials and control characters out of a report, before any format escapes or wraps its text."""

import re
from typing import Any

import msgspec

from wheellock.core.report import Report
from wheellock.core.secrets import redact

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_UNPRINTABLE = re.compile(
    r"""
      [\x00-\x08\x0b-\x1f\x7f-\x9f]                   # controls, but for tab and line feed
    | [\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]  # bidi controls, which reorder the text around them
    | [\u2028\u2029]                                  # line and paragraph separators
    | [\ud800-\udfff\ufffe\uffff]                     # what XML cannot hold
    """,
    re.VERBOSE,
)


def cleaned(report: Report) -> Report:
    # A diff must keep its bytes to apply; it is redacted as it is made.
    clean: Report = _clean(msgspec.structs.replace(report, diff=None))
    clean.diff = report.diff
    return clean


def printable(text: str) -> str:
    text = redact(text)
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], _COLOUR.sub("", text).replace("\r\n", "\n"))


def _clean(value: Any) -> Any:
    if type(value) is str:
        return printable(value)
    if isinstance(value, msgspec.Struct):
        return type(value)(*map(_clean, msgspec.structs.astuple(value)))
    if isinstance(value, dict):
        return {_clean(key): _clean(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_clean, value))
    return value
