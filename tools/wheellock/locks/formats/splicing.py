"""Writes pins into a lock in the requirements format. Only the lines that must change do."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence

from packaging.version import Version

from wheellock.locks.formats.model import Pin
from wheellock.locks.formats.requirements import FOOTER_TITLE, OMITTED_NAME, Document, Statement, split_comments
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
_SPELLING = re.compile(r"(?P<name>[\w.-]+)(?P<extras>\[[^\]]*\])?(?P<operator> *===? *)[^\s;\\]+(?P<gap>\s*;\s*)?")


def splice(
    document: Document, pins: Sequence[Pin], omitted: Collection[str], options: Sequence[str], style: LockStyle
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
    # The blank line before the closing block belongs to it.
    end = footer - 1 if footer < len(text) and f"\n{text[:footer]}".endswith("\n\n") else footer
    body = _with_options(document, _with_pins(document, 0, end, main, style), options, end)
    if not apart and not omitted:
        has_other_lines = footer < len(text) and not (lines_apart or document.lock.omitted)
        return body + (text[end:] if has_other_lines else "")
    if footer == len(text):
        names = "".join(f"# {name}\n" for name in sorted(omitted))
        rendered = "".join(_rendered(pin, None, style) for pin in sorted(apart, key=_order))
        return f"{body}\n{_title(style, pinned=bool(apart))}{rendered}{names}"
    closing = _with_pins(document, footer, len(text), apart, style)
    if set(omitted) != document.lock.omitted or closing != text[footer:]:
        title = next(FOOTER_TITLE.finditer(closing))[0]
        closing = title + OMITTED_NAME.sub("", closing[len(title) :]) + "".join(f"# {n}\n" for n in sorted(omitted))
    return body + text[end:footer] + closing


def _with_pins(document: Document, start: int, end: int, pins: Sequence[Pin], style: LockStyle) -> str:
    """The text from ``start`` to ``end``, holding just these pins."""
    statements = [each for each in document.statements if start <= each.start < end]
    requirements = [each for each in statements if each.pin or not each.code.startswith("-")]
    in_place = {pin.line: pin for pin in pins if pin.line is not None}
    # A running maximum, so that one line that is out of order does not misplace the new ones.
    ceilings: list[tuple[bool, str, Version]] = []
    for each in requirements:
        pin = in_place.get(each.line) or each.pin
        known = [_order(pin)] if pin and pin.name else []
        ceilings.append(max([*ceilings[-1:], *known], default=(False, "", Version("0"))))
    before: dict[int, str] = {}
    for pin in sorted((pin for pin in pins if pin.line is None), key=_order):
        at = bisect_right(ceilings, _order(pin))
        before[at] = before.get(at, "") + _rendered(pin, None, style)
    parts, position = [], start
    for at, each in enumerate(requirements):
        pin = in_place.get(each.line)
        parts += [document.text[position : each.start], before.pop(at, "")]
        if pin:
            parts.append(document.text[each.start : each.end] if pin == each.pin else _rendered(pin, each, style))
        position = each.end
    last, rest = "".join(before.values()), document.text[position:end]
    return "".join([*parts, last, rest] if requirements else [rest, last])


def _with_options(document: Document, body: str, options: Sequence[str], end: int) -> str:
    if tuple(options) == document.lock.options:
        return body
    present = [each for each in document.statements if each.text in document.lock.options]
    block = "".join(f"{line}\n" for line in options)
    if not present:
        start = min([end, *(each.start for each in document.statements[:1])])
        return f"{body[:start]}{block}\n{body[start:]}"
    start = body.find(document.text[present[0].start : present[0].end])
    rest = body[start:]
    for each in present:
        rest = rest.replace(document.text[each.start : each.end], "", 1)
    return body[:start] + (block + rest if options else rest.removeprefix("\n"))


def _title(style: LockStyle, *, pinned: bool) -> str:
    if style.tool == "uv":
        return _EXCLUDED_TITLE
    return _UNPINNED_TITLE if style.hashes and not pinned and style.tool == "pip-compile" else _UNSAFE_TITLE


def _order(pin: Pin) -> tuple[bool, str, Version]:
    return not pin.editable, pin.name, pin.version or Version("0")


def _rendered(pin: Pin, old: Statement | None, style: LockStyle) -> str:
    before = old and old.pin
    same_requirement = before and _requirement_of(before) == _requirement_of(pin)
    if old and before and same_requirement and before.hashes == pin.hashes:
        code = old.code
    else:
        kept = old.code.partition(" --hash")[0].rstrip(" \\\n") if old and same_requirement else None
        hashes = (f"--hash=sha256:{digest}" for digest in sorted(pin.hashes))
        code = " \\\n    ".join([kept or _requirement(pin, old, style), *hashes])
    if old and before and before.via == pin.via and (style.annotations != "line" or code == old.code):
        return f"{code}{old.comments}\n"
    others = split_comments(old.comments)[1] if old else style.shared_comments
    return "\n    ".join([_annotated(code, pin, style), *others]) + "\n"


def _requirement_of(pin: Pin) -> tuple[object, ...]:
    return (pin.spelling, pin.marker) if pin.spelling else (pin.url or pin.version, pin.extras, pin.marker)


def _requirement(pin: Pin, old: Statement | None, style: LockStyle) -> str:
    """The line of a pin that moves keeps its spelling of everything but the version."""
    spelled = _SPELLING.match(old.code) if old else None
    extras = f"[{(', ' if style.tool == 'uv' else ',').join(sorted(pin.extras))}]" if pin.extras else ""
    if spelled and old and old.pin and old.pin.extras == pin.extras:
        extras = spelled["extras"] or ""
    name = spelled["name"] if spelled else pin.name
    if pin.url:
        line = pin.spelling or f"{name}{extras} @ {pin.url}"
    else:
        line = f"{name}{extras}{spelled['operator'] if spelled else '=='}{pin.version}"
    gap = spelled["gap"] if spelled and spelled["gap"] and not pin.url else " ; "
    return f"{line}{gap}{pin.marker}" if pin.marker else line


def _annotated(code: str, pin: Pin, style: LockStyle) -> str:
    if not pin.via:
        return code
    if style.annotations == "line":
        annotation = f"# via {', '.join(pin.via)}"
        return f"{code}\n    {annotation}" if pin.hashes else f"{code:{_ANNOTATION_COLUMN}}  {annotation}"
    lines = [f"# via {pin.via[0]}"] if len(pin.via) == 1 else ["# via", *(f"#   {each}" for each in pin.via)]
    return "\n    ".join([code, *lines])
