"""Writes pins into a lock in the requirements format. Only the lines that must change do."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from itertools import accumulate

from packaging.version import Version

from wheellock.locks.formats.model import Pin
from wheellock.locks.formats.requirements import FOOTER_TITLE, OMITTED_NAME, LockDocument, Statement, split_comments
from wheellock.locks.formats.style import LockStyle

_UNSAFE_TITLE = "# The following packages are considered to be unsafe in a requirements file:\n"
_UNPINNED_TITLE = (
    "# WARNING: The following packages were not pinned, but pip requires them to be\n"
    "# pinned when the requirements file includes hashes and the requirement is not\n"
    "# satisfied by a package already installed. Consider using the --allow-unsafe flag.\n"
)
_EXCLUDED_TITLE = "# The following packages were excluded from the output:\n"
# Where an annotation on the pin's own line starts.
_ANNOTATION_COLUMN = 24
_SPELLING = re.compile(
    r"""
    (?P<name>[\w.-]+) (?P<extras>\[[^\]]*\])?
    (?P<operator>\ *===?\ *) [^\s;\\]+
    (?P<gap>\s*;\s*)?  # Between the version and a marker.
    """,
    re.VERBOSE,
)
_FIRST = (False, "", Version("0"))


def splice(
    document: LockDocument, pins: Sequence[Pin], omitted: Collection[str], options: Sequence[str], style: LockStyle
) -> str:
    """
    A pin whose ``line`` is set takes the place of the statement there, and the others go in by their order.
    ``omitted`` are the packages that are needed but left out, and ``options`` the index lines that the lock is to have.
    """
    text, footer = document.text, document.footer
    lines_apart = {each.line for each in document.statements if each.start >= footer}
    main, apart = list[Pin](), list[Pin]()
    for pin in pins:
        is_apart = pin.name in style.set_apart if pin.line is None else pin.line in lines_apart
        (apart if is_apart else main).append(pin)
    has_footer = footer < len(text)
    # The blank line before the closing block belongs to it.
    end = footer - 1 if has_footer and f"\n{text[:footer]}".endswith("\n\n") else footer
    body = _with_options(document, _with_pins(document, 0, end, main, style), options, end)
    if not apart and not omitted:
        # A closing block goes with the last of its packages. One that never named any is the user's.
        had_packages = lines_apart or document.lock.omitted
        return body if had_packages else body + text[end:]
    if not has_footer:
        rendered = "".join(_rendered(pin, None, style) for pin in sorted(apart, key=_order))
        return f"{body}\n{_title(style, pinned=bool(apart))}{rendered}{_names(omitted)}"
    closing = _with_pins(document, footer, len(text), apart, style)
    if set(omitted) != document.lock.omitted or closing != text[footer:]:
        title = next(FOOTER_TITLE.finditer(closing))[0]
        closing = title + OMITTED_NAME.sub("", closing[len(title) :]) + _names(omitted)
    return body + text[end:footer] + closing


def _names(omitted: Collection[str]) -> str:
    return "".join(f"# {name}\n" for name in sorted(omitted))


def _with_pins(document: LockDocument, start: int, end: int, pins: Sequence[Pin], style: LockStyle) -> str:
    """The text from ``start`` to ``end``, holding just these pins."""
    statements = [each for each in document.statements if start <= each.start < end]
    requirements = [each for each in statements if each.pin or not each.code.startswith("-")]
    in_place = {pin.line: pin for pin in pins if pin.line is not None}
    neighbours = [in_place.get(each.line) or each.pin for each in requirements]
    *inserted, last = _insertions([pin for pin in pins if pin.line is None], neighbours, style)
    parts, position = [], start
    for statement, new_lines in zip(requirements, inserted, strict=True):
        parts += [document.text[position : statement.start], new_lines]
        if pin := in_place.get(statement.line):
            is_unchanged = pin == statement.pin
            parts.append(
                document.text[statement.start : statement.end] if is_unchanged else _rendered(pin, statement, style)
            )
        position = statement.end
    rest = document.text[position:end]
    # New pins follow the last old one or, where there was none, the header and the index lines.
    return "".join([*parts, last, rest] if requirements else [rest, last])


def _insertions(new: Sequence[Pin], neighbours: Sequence[Pin | None], style: LockStyle) -> list[str]:
    """The lines that go before each of the neighbours, and then those that go after the last."""
    # A running maximum, so that one line that is out of order does not misplace the new ones.
    orders = (_order(pin) if pin and pin.name else _FIRST for pin in neighbours)
    ceilings = list(accumulate(orders, max))
    lines = [""] * (len(neighbours) + 1)
    for pin in sorted(new, key=_order):
        lines[bisect_right(ceilings, _order(pin))] += _rendered(pin, None, style)
    return lines


def _with_options(document: LockDocument, body: str, options: Sequence[str], end: int) -> str:
    if tuple(options) == document.lock.options:
        return body
    block = "".join(f"{line}\n" for line in options)
    known = set(document.lock.options)
    old = [document.text[each.start : each.end] for each in document.statements if each.text in known]
    if not old:
        start = min([end, *(each.start for each in document.statements[:1])])
        return f"{body[:start]}{block}\n{body[start:]}"
    # The text around the old lines. Only whole lines count: the header's command may end in the same words.
    pieces, position, searched = [], 0, f"\n{body}"
    for lines in old:
        if (start := searched.find(f"\n{lines}", position)) >= 0:
            pieces.append(body[position:start])
            position = start + len(lines)
    before, *others = [*pieces, body[position:]]
    rest = "".join(others)
    return before + (block + rest if options else rest.removeprefix("\n"))


def _title(style: LockStyle, *, pinned: bool) -> str:
    if style.tool == "uv":
        return _EXCLUDED_TITLE
    return _UNPINNED_TITLE if style.hashes and not pinned and style.tool == "pip-compile" else _UNSAFE_TITLE


def _order(pin: Pin) -> tuple[bool, str, Version]:
    return not pin.editable, pin.name, pin.version or Version("0")


def _rendered(pin: Pin, old: Statement | None, style: LockStyle) -> str:
    """``old`` is the statement whose place the pin takes. What is still true of it is kept as it is written."""
    code = _code(pin, old, style)
    if old and old.pin:
        # An annotation on the pin's own line moves with the length of the code.
        must_realign = style.annotations == "line" and code != old.code
        if old.pin.via == pin.via and not must_realign:
            return f"{code}{old.comments}\n"
    others = split_comments(old.comments)[1] if old else style.shared_comments
    return "\n    ".join([_annotated(code, pin, style), *others]) + "\n"


def _code(pin: Pin, old: Statement | None, style: LockStyle) -> str:
    if old and old.pin and _requirement_of(old.pin) == _requirement_of(pin):
        if old.pin.hashes == pin.hashes:
            return old.code
        requirement = old.code.partition(" --hash")[0].rstrip(" \\\n")
    else:
        requirement = _requirement(pin, old, style)
    return " \\\n    ".join([requirement, *(f"--hash=sha256:{digest}" for digest in sorted(pin.hashes))])


def _requirement_of(pin: Pin) -> tuple[object, ...]:
    return (pin.spelling, pin.marker) if pin.spelling else (pin.url or pin.version, pin.extras, pin.marker)


def _requirement(pin: Pin, old: Statement | None, style: LockStyle) -> str:
    """The line of a pin that moves keeps its spelling of everything but the version."""
    separator = ", " if style.tool == "uv" else ","
    extras = f"[{separator.join(sorted(pin.extras))}]" if pin.extras else ""
    name, operator, gap = pin.name, "==", " ; "
    if old and (spelled := _SPELLING.match(old.code)):
        name, operator = spelled["name"], spelled["operator"]
        if old.pin and old.pin.extras == pin.extras:
            extras = spelled["extras"] or ""
        # After an address, the semicolon needs its spaces.
        if spelled["gap"] and not pin.url:
            gap = spelled["gap"]
    line = (pin.spelling or f"{name}{extras} @ {pin.url}") if pin.url else f"{name}{extras}{operator}{pin.version}"
    return f"{line}{gap}{pin.marker}" if pin.marker else line


def _annotated(code: str, pin: Pin, style: LockStyle) -> str:
    if not pin.via:
        return code
    if style.annotations == "line":
        annotation = f"# via {', '.join(pin.via)}"
        return f"{code}\n    {annotation}" if pin.hashes else f"{code:{_ANNOTATION_COLUMN}}  {annotation}"
    lines = [f"# via {pin.via[0]}"] if len(pin.via) == 1 else ["# via", *(f"#   {each}" for each in pin.via)]
    return "\n    ".join([code, *lines])
