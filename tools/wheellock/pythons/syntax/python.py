"""Python and Starlark, from the positions in Python's syntax tree."""

import ast
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from wheellock.pythons.syntax.lines import parse_script, parse_string
from wheellock.pythons.syntax.tree import FormatError, Kind, Node, check_depth, spanning


def parse_python(text: str) -> Node:
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
        cause = getattr(problem, "msg", "it is nested too deeply")
        raise FormatError(f"it is not valid Python: {cause}", getattr(problem, "lineno", None)) from None
    return Node(Kind.BLOCK, 0, len(text), _Reader(text).nodes(module.body, 0))


def parse_python_template(text: str) -> Node:
    """Placeholders may keep a template from being Python."""
    try:
        return parse_python(text)
    except FormatError:
        return parse_script(text)


class _Reader:
    """The conversion of one module's syntax tree into spans."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [0, *map(re.Match.end, re.finditer(r"\r\n?|\n", text))]

    def nodes(self, items: Iterable[ast.AST], depth: int) -> list[Node]:
        check_depth(depth)
        return sorted((node for item in items for node in self._read(item, depth + 1)), key=lambda node: node.start)

    def _read(self, item: ast.AST, depth: int) -> Iterator[Node]:
        """Docstrings and names yield no text, so they are edited no more than comments are."""
        if not hasattr(item, "lineno"):
            yield from self.nodes(ast.iter_child_nodes(item), depth)
            return
        start, end = self._span(item)
        match item:
            case ast.Expr(ast.Constant()):
                return
            # A statement without a 3 names no version, so there is no need to look inside.
            case ast.stmt() if self.text.find("3", start, end) < 0 and not getattr(item, "decorator_list", None):
                yield Node(Kind.TEXT, start, end)
            case ast.Constant(str()) | ast.JoinedStr():
                yield parse_string(self.text, start, end)
            # (3, 9) is one version.
            case ast.Tuple([ast.Constant(2 | 3), *_]) | ast.List([ast.Constant(2 | 3), *_]) | ast.Constant(int()):
                yield Node(Kind.TEXT, start, end)
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                yield Node(Kind.LIST, start, end, self.nodes(items, depth), is_tuple=isinstance(item, ast.Tuple))
            case ast.Dict(keys, values):
                entries = [(self.nodes(filter(None, pair), depth), pair[0]) for pair in zip(keys, values, strict=True)]
                named = [spanning(Kind.FIXED, parts, self._source(key)) for parts, key in entries]
                yield Node(Kind.RECORD, start, end, named)
            case _:
                children = list(self._parts(item, depth))
                children.sort(key=lambda node: node.start)
                if getattr(item, "decorator_list", None):
                    start = self.text.rfind("@", 0, children[0].start)
                yield Node(
                    Kind.RECORD if isinstance(item, ast.Call) else Kind.FIXED, start, end, children, self._name(item)
                )

    def _parts(self, item: ast.AST, depth: int) -> Iterator[Node]:
        for _, value in ast.iter_fields(item):
            parts = [part for part in (value if isinstance(value, list) else [value]) if isinstance(part, ast.AST)]
            nodes = self.nodes(parts, depth) if parts else []
            yield from [spanning(Kind.BLOCK, nodes)] if nodes and isinstance(parts[0], ast.stmt) else nodes

    def _name(self, item: ast.AST) -> str:
        match item:
            # These take their name from a string: parametrize("python,django", ...), add_argument("--python", ...).
            case ast.Call(ast.Attribute(attr="parametrize" | "add_argument"), [ast.Constant(str(names)), *_]):
                return " ".join(reversed(names.split(",")))
            case ast.Assign([target, *_]) | ast.AnnAssign(target) | ast.AugAssign(target) | ast.Call(target):
                return self._source(target)
            case ast.keyword(name):
                return name or ""
            case ast.If(test) | ast.IfExp(test) | (ast.Compare() as test):
                return " ".join(["if", *self._source(test).split()])
            case ast.For(target) | ast.ListComp(_, [ast.comprehension(target), *_]):
                return f"for {self._source(target)} in"
        return ""

    def _source(self, item: ast.AST | None) -> str:
        return self.text[slice(*self._span(item))].strip("'\"") if item else ""

    def _span(self, item: Any) -> tuple[int, int]:
        return self._position(item.lineno, item.col_offset), self._position(item.end_lineno, item.end_col_offset)

    def _position(self, line: int, column: int) -> int:
        start = self.starts[line - 1]
        if self.text.isascii():
            return start + column
        # Columns count bytes of UTF-8.
        return start + len(self.text[start : start + column].encode()[:column].decode())
