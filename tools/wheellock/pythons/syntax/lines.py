"""Formats made of lines: scripts, INI files and prose."""

import re
from collections.abc import Iterator
from itertools import groupby

from wheellock.pythons.syntax.tree import Kind, Node, check_depth, line_end, line_start, spanning
from wheellock.pythons.syntax.words import BRACES

_LINE = re.compile(r"\S[^\r\n]*")
# A list of words that starts on the line of its variable counts as one line, however many it takes. So do tests
# that are joined by ||.
_SCRIPT_LINE = re.compile(
    r"""(?: \w+="[\w.\t -]*\r?\n[\w.\s-]*"
    | \w+=\(["']?\w[\w."'\t \\-]*\r?\n[\w."'\s\\-]*\)
    | (?:el)?if (?: [ \t\\\r\n]+ \[ [^\r\n]* \] \ *\|\| (?=\ *\\?\r?\n) )+ [ \t\\\r\n]+ \[
    | \S ) [^\r\n]*""",
    re.VERBOSE,
)
# Those of shells, makefiles, INI files, Groovy and batch files.
_COMMENT = re.compile(r"(?:^|(?<=\s))#|^(?:@#|;(?!;)|//\s|::|(?i:rem)\s)")
_CLOSER = re.compile(r"(?:fi|done|esac|;;|[)}\]])(?:\W|$)")
_ARM = re.compile(r"el(?:if|se)\b")
_INI_KEY = re.compile(r"([^=:]*[^=:\s])\s*[=:]\s*")
_KEYED_LINE = re.compile(r"[^\s=:]+(?=\s*[=:])")
# py311, py312, lint
_WORDS_AND_COMMAS = re.compile(r"[^\s,:=]+(?:, *[^\s,:=]+)*")
_PARAGRAPH = re.compile(r"(?:\S[^\n]*(?:\n[ \t]*|\Z))+")
_FENCE = "```"
_LONGEST_COMMAND = 1000
# A short bullet, or a table's row for one Python. `* - 3.9` is only the first cell of a row in reStructuredText.
_BULLET = re.compile(r"[-*+] (?!- ).{1,30}|\| *C?Python 3\.\d+t? *\|.*|\| *3\.\d+t? *\|")


def parse_script(text: str) -> Node:
    """Shell scripts, Dockerfiles, makefiles and their like, in which indentation shows the structure."""
    return Node(Kind.BLOCK, 0, len(text), _nested(text, list(split_lines(text, 0, len(text))), 0))


def command_before(text: str, position: int) -> str:
    """The command up to the position, on one line. A Dockerfile may have comments between the lines of one."""
    lead = text[max(position - _LONGEST_COMMAND, 0) : position]
    return re.sub(r"(?:\\| `)\r?\n(?:[ \t]*#.*\n)*", " ", lead).rpartition("\n")[2]


def parse_string(text: str, start: int, end: int) -> Node:
    """A string of another format, which may hold a script or a list of lines."""
    if text.find("\n", start, end) < 0 or text.find("3", start, end) < 0:
        return Node(Kind.TEXT, start, end)
    first, *rest = split_lines(text, start, end)
    return Node(Kind.FIXED, start, end, [first, _value(text, rest)] if rest else [first])


def parse_ini(text: str) -> Node:
    sections: list[tuple[Node, list[Node]]] = [(Node(Kind.TEXT, 0, 0), [])]
    for line in split_lines(text, 0, len(text)):
        if text[line.start] == "[" and not _indent(text, line):
            sections.append((line, []))
        else:
            sections[-1][1].append(line)
    nodes = []
    for header, lines in sections:
        entries = [_ini_entry(text, first, rest) for first, rest in _by_indent(text, lines)]
        body = [spanning(Kind.RECORD, entries)] if entries else []
        nodes.append(spanning(Kind.FIXED, [header, *body], text[header.start : header.end].strip("[]")))
    return Node(Kind.RECORD, 0, len(text), nodes)


def parse_prose(text: str) -> Node:
    """Paragraphs, and lists of short bullets. Other lines are never copied or removed: they may be history."""
    nodes, fences = [], 0
    for paragraph in _PARAGRAPH.finditer(text):
        # Without a 3 it names no version, so there is no need to look inside.
        if "3" not in paragraph[0]:
            nodes.append(Node(Kind.TEXT, *paragraph.span()))
        elif fences % 2 or paragraph[0].startswith(_FENCE):
            nodes.append(Node(Kind.TEXT, *paragraph.span(), name="code"))
        else:
            nodes += _sentences_and_bullets(text, paragraph)
        fences += paragraph[0].count(_FENCE)
    return Node(Kind.FIXED, 0, len(text), nodes)


def _sentences_and_bullets(text: str, paragraph: re.Match[str]) -> Iterator[Node]:
    lines = [_trimmed(line, line[0].rstrip()) for line in _LINE.finditer(text, *paragraph.span())]
    for bullets, group in groupby(lines, lambda line: bool(_BULLET.fullmatch(text, line.start, line.end))):
        run = list(group)
        yield spanning(Kind.BLOCK, run) if bullets else Node(Kind.TEXT, run[0].start, run[-1].end)


def split_lines(text: str, start: int, end: int) -> Iterator[Node]:
    """Each line without its indentation, its comment and the comma, && or backslash that leads to the next."""
    for line in _SCRIPT_LINE.finditer(text, start, end):
        if content := _COMMENT.split(line[0], 1)[0].rstrip(" \t,\\").removesuffix("&&").rstrip():
            yield _trimmed(line, content)


def _trimmed(line: re.Match[str], content: str) -> Node:
    return Node(Kind.TEXT, line.start(), line.start() + len(content))


def _indent(text: str, line: Node) -> int:
    return line.start - line_start(text, line.start)


def _by_indent(text: str, lines: list[Node]) -> list[tuple[Node, list[Node]]]:
    """Each line with the lines indented below it."""
    groups: list[tuple[Node, list[Node]]] = []
    for line in lines:
        if groups and _indent(text, line) > _indent(text, groups[-1][0]):
            groups[-1][1].append(line)
        else:
            groups.append((line, []))
    return groups


def _nested(text: str, lines: list[Node], depth: int) -> list[Node]:
    check_depth(depth)
    nodes: list[Node] = []
    for first, rest in _by_indent(text, lines):
        head = text[first.start : first.end]
        if rest:
            nodes.append(spanning(Kind.FIXED, [first, spanning(Kind.BLOCK, _nested(text, rest, depth + 1))], head))
        elif nodes and nodes[-1].children and _closes(head, nodes[-1].name):
            nodes[-1] = spanning(Kind.FIXED, [*nodes[-1].children, first], nodes[-1].name)
        else:
            nodes.append(first)
    return _chain_arms(text, nodes)


def _closes(line: str, opening: str) -> bool:
    """The arms of a case need not be indented, and then ``esac`` is no part of the last."""
    is_after_arm = line.startswith("esac") and not opening.startswith("case")
    return bool(_CLOSER.match(line)) and not _ARM.match(opening) and not is_after_arm


def _chain_arms(text: str, nodes: list[Node]) -> list[Node]:
    """Make ``if A elif B`` a list of A and B with ``elif`` between them, so that the first is like any other."""
    runs: list[list[Node]] = []
    for node in nodes:
        if runs and node.name.startswith("elif ") and runs[-1][0].name.startswith("if "):
            runs[-1].append(node)
        else:
            runs.append([node])
    return [_arms(text, run) if len(run) > 1 else run[0] for run in runs]


def _arms(text: str, arms: list[Node]) -> Node:
    start = arms[0].start
    for arm in arms:
        arm.start = arm.children[0].start = text.index(" ", arm.start) + 1
    separator = text[line_end(text, arms[0].end) : arms[1].start].splitlines(keepends=True)
    return Node(Kind.LIST, start, arms[-1].end, arms, separator=separator[0] + separator[-1])


def _value(text: str, lines: list[Node]) -> Node:
    contents = [BRACES.sub("{}", text[line.start : line.end]) for line in lines]
    wrapped_list = all(map(_WORDS_AND_COMMAS.fullmatch, contents)) and any(", " in line for line in contents)
    if wrapped_list and text.find("#", lines[0].start, lines[-1].end) < 0:
        return Node(Kind.TEXT, lines[0].start, lines[-1].end)
    return spanning(Kind.BLOCK, _nested(text, lines, 0))


def _ini_entry(text: str, first: Node, rest: list[Node]) -> Node:
    key = _INI_KEY.match(text, first.start, first.end)
    values = [Node(Kind.TEXT, key.end(), first.end), *rest] if key and key.end() < first.end else rest
    if not key or not values:
        return first
    for line in rest:
        line.name = name[0] if (name := _KEYED_LINE.match(text, line.start, line.end)) else ""
    return spanning(Kind.FIXED, [Node(Kind.TEXT, *key.span(1)), _value(text, values)], key[1])
