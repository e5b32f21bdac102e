"""What the comments around a job say of it: that it exists for one Python's sake, or was tried on the next."""

import re

from wheellock.core.python import Python
from wheellock.pythons.edit.splicing import comment_above
from wheellock.pythons.sites.naming import speaks_of_later
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.spellings import find_mentions, respelt
from wheellock.pythons.syntax.tree import (
    Kind,
    Node,
    entries,
    fields,
    innermost_flat_record,
    line_end,
    line_start,
    outwards,
)

_LACK = re.compile(
    r"""\b (?: not | no | \w+n.t | cannot | only | last | legacy | unsupported | unavailable | lacks? | missing
    | broken | fails? | special | eol | intel ) \b""",
    re.IGNORECASE | re.VERBOSE,
)
_PLATFORM = re.compile(r"mac|osx|arm|aarch|windows|ubuntu|runner|image|intel|\bm1\b|silicon", re.IGNORECASE)
_FAILURE = re.compile(r"fail|broken|error|crash|segfault|n.t work|not work", re.IGNORECASE)
_REASON = re.compile(r"\b(?:because|due to|work-?around|(?:should|must) match)\b", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#(.*)")
_COMMENT_LINES = re.compile(r"(?:^[ \t]*#.*\n?)+", re.MULTILINE)
# An item of a list starts at its dash, and one in braces ends with them.
_ITEM = re.compile(r"^[ \t]*- |(?<=\})[ \t]*\r?$", re.MULTILINE)
_MOST_LINES, _REACH = 12, 600


def workaround_record(use: Use, successor: Python) -> Node | None:
    """The record of a matrix, if a comment on it says that its Python is missing on some platform."""
    if not use.site.binding or not use.place.under(r"\bmatrix\.include\."):
        return None
    pairs = outwards(use.place.nodes)
    found = next(((parent, item) for parent, item in pairs if parent.kind is Kind.LIST and fields(item)), None)
    if not found or use.place.source.index.within(found[1], successor):
        return None
    records, record = found
    text = use.place.source.text
    # One comment may stand for the few records that follow it.
    start = line_start(text, records.start) if record is not records.children[0] else record.start - _REACH
    remark = f"{_nearest_comment(text[max(start, 0) : line_start(text, record.start)])} {_comments_in(text, record)}"
    return record if _singles_out(remark, use.python) and _PLATFORM.search(remark) else None


def is_in_workaround_step(use: Use) -> bool:
    """Whether a comment in its step says that its Python lacks something, or one above a platform's step names it."""
    steps = (item for parent, item in outwards(use.place.nodes) if parent.kind is Kind.LIST and entries(item))
    step = next(steps, None) if "steps" in use.place.keys else None
    if not step:
        return False
    source, condition = use.place.source, entries(step).get("if")
    if condition and _PLATFORM.search(source.value(condition)) and use.place.key == "python-version":
        above = comment_above(source.text, step)
        if {mention.python for mention in source.index.within(above)} == {use.python}:
            return True
    return _singles_out(_comments_in(source.text, step), use.python)


def has_reason(use: Use) -> bool:
    """Whether the comment on its line, or just above that, says why this Python was chosen."""
    text = use.place.source.text
    start = line_start(text, use.mention.start)
    above = text[line_start(text, max(start - 1, 0)) : start].strip()
    remark = f"{above if above.startswith('#') else ''} {use.place.line.partition(' #')[2]}"
    return use.site.binding and bool(_REASON.search(remark))


def is_switched_off(use: Use, python: Python) -> bool:
    """Whether its line for the other Python stands nearby, in a comment that speaks of a failure."""
    line = respelt(use.place.line.partition(" #")[0].strip(), use.python, python)
    return any(line in comment and _FAILURE.search(comment) for comment in _comments_near(use))


def is_commented_out(use: Use, python: Python) -> bool:
    """Whether it is in a record of a matrix, whose twin for the other Python is a comment nearby."""
    record = innermost_flat_record(use.place.nodes) if use.place.under(r"\bmatrix\.include\b") else None
    if not record:
        return False
    twin = _bare(respelt(use.place.source.text[record.start : record.end], use.python, python))
    comments = (re.sub(r"(?m)^[ \t]*#+", "", comment) for comment in _comments_near(use))
    return any(_bare(item) == twin for comment in comments for item in _ITEM.split(comment)[1:])


def _bare(record: str) -> str:
    """Without its dash, comments, spaces and quotes."""
    return re.sub(r"""\A- |\s#.*|[\s"']""", "", record)


def _comments_near(use: Use) -> list[str]:
    text, start = use.place.source.text, use.mention.start
    return _COMMENT_LINES.findall(text, line_start(text, max(start - _REACH, 0)), start + _REACH)


def _singles_out(remark: str, python: Python) -> bool:
    newest = max((mention.python.version for mention in find_mentions(remark)), default=None)
    return newest == python.version and bool(_LACK.search(remark)) and not speaks_of_later(remark)


def _nearest_comment(above: str) -> str:
    """The last run of comment lines, unless a blank line follows it."""
    paragraph = re.split(r"\n\s*\n", above)[-1].splitlines(keepends=True)[-_MOST_LINES:]
    return str(next(reversed(_COMMENT_LINES.findall("".join(paragraph))), ""))


def _comments_in(text: str, node: Node) -> str:
    return " ".join(_COMMENT.findall(text, node.start, line_end(text, node.end)))
