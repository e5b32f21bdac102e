"""Signs that a job exists for the dropped Python's sake, so that the next Python has no use for it."""

import re

from wheellock.core.python import Python
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.spellings import find_mentions
from wheellock.pythons.syntax.tree import Kind, Node, fields, line_end, line_start, outwards

_LACK = re.compile(
    r"""\b (?: not | no | \w+n.t | cannot | only | last | legacy | unsupported | unavailable | lacks? | missing
    | broken | fails? | special | eol | intel ) \b""",
    re.IGNORECASE | re.VERBOSE,
)
_COMMENT = re.compile(r"(?:^|\s)#(.*)")
_MOST_LINES = 12


def workaround_record(use: Use, successor: Python) -> Node | None:
    """The record of a matrix, if a comment on it says that its Python lacks something, and spares the successor."""
    if not use.site.binding or not use.place.under(r"\bmatrix\.include\."):
        return None
    pairs = outwards(use.place.nodes)
    found = next(((parent, item) for parent, item in pairs if parent.kind is Kind.LIST and fields(item)), None)
    if not found or successor in {one.python for one in use.place.source.index.within(found[1])}:
        return None
    remark = _remark_on(use.place.source.text, *found)
    named = {mention.python.version for mention in find_mentions(remark)}
    is_about_it = use.python.version in named and max(named) == use.python.version
    return (
        found[1] if is_about_it and _LACK.search(remark) and not re.search(r"\d(\+| (or|and) [a-z])", remark) else None
    )


def _remark_on(text: str, records: Node, record: Node) -> str:
    """The comments within the record, and the nearest above it. One may stand for the few records that follow it."""
    start = line_start(text, record.start)
    lines = text[line_start(text, records.start) : start].splitlines() if record is not records.children[0] else []
    lines = (lines or text[max(start - 400, 0) : start].splitlines())[-_MOST_LINES:]
    above: list[str] = []
    for line in reversed(lines):
        is_comment = line.lstrip().startswith("#")
        if not line.strip() or (above and not is_comment):
            break
        above += [line] if is_comment else []
    own = text[start : line_end(text, record.end)].splitlines()
    return " ".join(found[1] for line in (*reversed(above), *own) if (found := _COMMENT.search(line)))
