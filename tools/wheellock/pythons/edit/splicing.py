"""Adds an item to a list and takes items out, in the list's own layout. The same code serves every format."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from wheellock.pythons.syntax.tree import Kind, Node, line_end, line_start

# What may follow an item on its line: a comma or &&, a backslash and a comment.
_TAIL = re.compile(r"(?P<link>[ \t]*+(?:,|&&)?(?:[ \t]*+\\)?)[ \t]*+(?:#.*)?")
_CONJUNCTION = re.compile(r",?\s+(?:and|or|&)\s+")
_SERIAL_COMMA = re.compile(r", [\w.`*+-]+, (?:and|or) ")
_BRACED = re.compile(r"\{\w[\w.,\s]*\}")
_COMMA = re.compile(r"\s*,")
_BLANK_LINES = re.compile(r"(?:[ \t]*\r?\n)*")


class Edit(NamedTuple):
    """New text for one span."""

    start: int
    end: int
    text: str = ""


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Insertions at one place keep their order. Removals may overlap."""
    pieces, position = [], 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        pieces += [text[position : edit.start], edit.text]
        position = max(position, edit.end)
    return "".join([*pieces, text[position:]])


def insert_item(text: str, parent: Node, beside: Node, new: str, before: bool, comment: str) -> list[Edit]:
    """The ``comment`` follows an item that gets a line to itself."""
    index = parent.index_at(beside.start)
    if _link(text, beside) is not None:
        return _insert_lines(text, parent, beside, new, before, comment)
    gaps = _gaps(text, parent.children[max(index - 4, 0) : index + 2])
    separator = _line_break_before(text, parent, index) or _separator(gaps) or parent.separator
    if before:
        return [Edit(beside.start, beside.start, new + separator)]
    if gaps and beside is parent.children[-1] and _CONJUNCTION.fullmatch(gaps[-1]):
        # A list of two does not show whether its author puts a comma before "and". The rest of the text may.
        comma = "," if len(gaps) == 1 and "," not in gaps[0] and _SERIAL_COMMA.search(text) else ""
        last = Edit(beside.end, beside.end, comma + gaps[-1] + new)
        return [Edit(parent.children[-2].end, beside.start, separator), last]
    return [Edit(beside.end, beside.end, separator + new)]


def remove_items(text: str, parent: Node, items: Collection[Node], keep_braces: bool) -> Iterator[Edit]:
    children = parent.children
    kept = [child for child in children if child not in items]
    if not kept:
        yield Edit(children[0].start, children[-1].end)
        return
    above = None
    for index, item in enumerate(children):
        if item not in items:
            above = item
            continue
        link = _link(text, item)
        if link is not None:
            yield _remove_lines(text, item, first=index == 0)
            # The line above now ends the list, or the chain of commands, as this one did.
            if above and (item is children[-1] or not link) and (earlier := _link(text, above)) is not None:
                yield Edit(above.end, above.end + len(earlier), link)
        elif not index and _ends_wrapped_line(text, item):
            yield Edit(item.start - 1, item.end + 1)
        elif item.start < kept[-1].start and not (index and _ends_line(text, item)):
            yield Edit(item.start, children[index + 1].start)
        else:
            yield Edit(children[index - 1].end, item.end)
    yield from _mend_short_list(text, parent, kept, keep_braces)


def doubled_blank_lines(text: str, edits: Iterable[Edit]) -> Iterator[Edit]:
    """Where several removals take a whole paragraph, the blank lines below it go too."""
    runs: list[Edit] = []
    for edit in sorted(edit for edit in edits if not edit.text):
        if runs and edit.start <= runs[-1].end:
            runs[-1] = Edit(runs[-1].start, max(runs[-1].end, edit.end))
        else:
            runs.append(edit)
    for start, end, _ in runs:
        is_whole_lines = start < end and line_start(text, start) == start and text[end - 1] == "\n"
        if is_whole_lines and _above_blank(text, start) < start:
            yield Edit(end, end + len(_blank_after(text, end - 1)))


def comment_above(text: str, item: Node) -> Node:
    """The whole lines of comment just above an item that has its lines to itself. It is empty if there are none."""
    start = end = line_start(text, item.start)
    while start and _link(text, item) is not None:
        above = line_start(text, start - 1)
        indent = item.start - end
        if not text[above:start].lstrip().startswith("#") or text.find("#", above) - above > indent:
            break
        start = above
    return Node(Kind.FIXED, start, end)


def comment_beside(text: str, item: Node) -> str:
    """The comment after an item that has a line to itself, with the space before it."""
    link = _link(text, item)
    return "" if link is None else text[item.end + len(link) : line_end(text, item.end)].rstrip()


def commented_out(text: str, item: Node, new: str) -> list[Edit]:
    """The removal of the line below an item, if it is the new item as a comment."""
    end = line_end(text, item.end)
    below = re.compile(r"\r?\n[ \t]*#([^\r\n]*)").match(text, end)
    is_same = below and below[1].partition(" #")[0].strip(" ,").replace("'", '"') == new.replace("'", '"')
    return [Edit(*below.span())] if below and is_same else []


def _mend_short_list(text: str, parent: Node, kept: list[Node], keep_braces: bool) -> Iterator[Edit]:
    """Lists of one or two items have punctuation of their own."""
    if len(kept) == 1 and parent.is_tuple and not _COMMA.match(text, parent.children[-1].end):
        yield Edit(kept[0].end, kept[0].end, ",")
    # tox reads py3{11} as py311, but a shell and cibuildwheel take it literally.
    is_braced = parent.separator == "," and _BRACED.fullmatch(text, parent.start - 1, parent.end + 1)
    is_set_of_digits = not parent.separator
    if len(kept) == 1 and (is_set_of_digits or (is_braced and not keep_braces)):
        yield from (Edit(parent.start - 1, parent.start), Edit(parent.end, parent.end + 1))
    # "a, b, and c" becomes "b and c".
    if len(kept) == 2 and (comma := re.compile(r",(?=\s+(?:and|or)\s+$)").match(text, kept[0].end, kept[1].start)):
        yield Edit(*comma.span())


def _line_break_before(text: str, parent: Node, index: int) -> str | None:
    """Where each item has a line to itself, and the last shares its line with the closing bracket."""
    gaps = _gaps(text, parent.children[max(index - 3, 0) : index + 1])
    return gaps[-1] if gaps and all(re.fullmatch(r"(,| \|\|( \\)?)\r?\n[ \t]*", gap) for gap in gaps) else None


def _separator(gaps: list[str]) -> str | None:
    """The usual gap within a line, else the last, unless it has a stray space. Failing that, a bare line break."""
    plain = [gap for gap in gaps if not re.search(r"[\n#]", gap) and not _CONJUNCTION.fullmatch(gap)]
    tidy = [gap for gap in plain if not gap.startswith(" ,")]
    wrapped = [", " for gap in gaps if re.fullmatch(r",\s+", gap) and any(map(_CONJUNCTION.fullmatch, gaps))]
    choices = tidy or plain or wrapped or [gap for gap in gaps if gap.isspace()]
    return max(reversed(choices), key=choices.count, default=None)


def _gaps(text: str, items: list[Node]) -> list[str]:
    return [text[left.end : right.start] for left, right in pairwise(items)]


def _ends_line(text: str, item: Node) -> re.Match[str] | None:
    return _TAIL.fullmatch(text, item.end, line_end(text, item.end))


def _ends_wrapped_line(text: str, item: Node) -> bool:
    """Whether it stands between a word and a line break, as in a sentence that goes on below."""
    follows_word = re.fullmatch(r"[a-z] ", text[max(item.start - 2, 0) : item.start])
    return bool(follows_word) and text.startswith((",\n", ",\r\n"), item.end)


def _link(text: str, item: Node) -> str | None:
    """The comma, && or backslash after an item that has its lines to itself; None for any other item."""
    tail = _ends_line(text, item)
    return tail["link"].rstrip() if tail and not text[line_start(text, item.start) : item.start].strip() else None


def _insert_lines(text: str, parent: Node, item: Node, new: str, before: bool, comment: str) -> list[Edit]:
    index, newline = parent.index_at(item.start), "\r\n" if "\r\n" in text else "\n"
    start, end = line_start(text, item.start), line_end(text, item.end)
    line, link = text[start : item.start] + new, _link(text, item) or ""
    if before:
        return [Edit(start, start, line + link + comment + newline + _blank_after(text, end))]
    edits = [Edit(end, end, newline + text[_above_blank(text, start) : start] + line + link + comment)]
    if new.endswith(";;") and not text.endswith(";;", 0, item.end):
        # The last arm of a case needs no end until another follows it.
        edits.insert(0, Edit(end, end, newline + re.sub(r"\S.*", ";;", line.splitlines()[-1])))
    missing = _link(text, parent.children[index - 1]) if index else None
    if not link and (missing or item is parent.children[-1]):
        bracketed = text[parent.end - 1] in "]}" and parent.end > item.end
        edits.insert(0, Edit(item.end, item.end, "," if missing is None and bracketed else missing or ""))
    return edits


def _remove_lines(text: str, item: Node, first: bool) -> Edit:
    """Blank lines go too, where they would double up or lead."""
    start, end = line_start(text, item.start), line_end(text, item.end)
    if end == len(text):
        return Edit(len(text[:start].rstrip("\r\n")), end)
    after, blank = text.index("\n", end) + 1, _blank_after(text, end)
    if first and _above_blank(text, start) == start:
        return Edit(start, after + len(blank))
    return Edit(_above_blank(text, start) if blank or after == len(text) else start, after)


def _blank_after(text: str, end: int) -> str:
    blank = _BLANK_LINES.match(text, text.find("\n", end) + 1 or len(text))
    return blank[0] if blank else ""


def _above_blank(text: str, start: int) -> int:
    while start and not text[(above := line_start(text, start - 1)) : start].strip():
        start = above
    return start
