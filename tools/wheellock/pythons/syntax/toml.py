"""TOML. No library gives positions, so tomllib vouches for the text and a tokenizer finds them."""

import re
import tomllib
from collections import deque

from wheellock.pythons.syntax.lines import parse_string
from wheellock.pythons.syntax.tree import DEEPEST, FormatError, Kind, Node, check_depth, spanning

# By line: a comment; the four kinds of string; punctuation, a date with a time, and any other word.
_TOKEN = re.compile(
    r"""\#[^\n]*
    | "{3}(?:\\.|[^\\])*?"{3,5} | '{3}.*?'{3,5} | "(?:\\.|[^"\\])*+" | '[^']*'
    | [][{}=] | \d{4}-\d\d-\d\d\ \d[^][{},\s\#]* | [^][{}=,\s"'\#]+""",
    re.VERBOSE | re.DOTALL,
)
Tokens = deque[re.Match[str]]


def parse_toml(text: str) -> Node:
    try:
        tomllib.loads(text)
    except ValueError as problem:
        raise FormatError(f"it is not valid TOML: {problem}") from None
    except RecursionError:
        check_depth(DEEPEST + 1)
    tokens = deque(token for token in _TOKEN.finditer(text) if not token[0].startswith("#"))
    nodes = []
    while tokens:
        nodes.append(_table(text, tokens) if tokens[0][0] == "[" else _entry(text, tokens, 0))
    return Node(Kind.RECORD, 0, len(text), nodes)


def _table(text: str, tokens: Tokens) -> Node:
    start, name = tokens[0].start(), _name(tokens, "]")
    end = tokens.popleft().end()
    if tokens and tokens[0][0] == "]":
        end = tokens.popleft().end()
    entries = []
    while tokens and tokens[0][0] != "[":
        entries.append(_entry(text, tokens, 0))
    body = [spanning(Kind.RECORD, entries)] if entries else []
    return spanning(Kind.FIXED, [Node(Kind.TEXT, start, end), *body], name)


def _entry(text: str, tokens: Tokens, depth: int) -> Node:
    start, name = tokens[0].start(), _name(tokens, "=")
    key = Node(Kind.TEXT, start, tokens.popleft().start())
    return spanning(Kind.FIXED, [key, _value(text, tokens, depth + 1)], name)


def _name(tokens: Tokens, until: str) -> str:
    name = ""
    while tokens[0][0] != until:
        name += tokens.popleft()[0].strip("[\"'")
    return name


def _value(text: str, tokens: Tokens, depth: int) -> Node:
    check_depth(depth)
    first = tokens.popleft()
    if first[0] not in ("[", "{"):
        return parse_string(text, *first.span()) if first[0][0] in "\"'" else Node(Kind.NUMBER, *first.span())
    kind, read = (Kind.LIST, _value) if first[0] == "[" else (Kind.RECORD, _entry)
    children = []
    while tokens[0][0] not in ("]", "}"):
        children.append(read(text, tokens, depth + 1))
    return Node(kind, first.start(), tokens.popleft().end(), children)
