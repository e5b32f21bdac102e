"""A file's text and structure, as recognizers see it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property, lru_cache

from wheellock.pythons.sites.minors import bare_minors
from wheellock.pythons.sites.series import SeriesIndex
from wheellock.pythons.sites.spellings import Mention, find_mentions
from wheellock.pythons.syntax.file_kinds import FileKind
from wheellock.pythons.syntax.tree import FormatError, Kind, Node, entries, fields, items, resolved, unwrapped
from wheellock.pythons.syntax.words import split_words

_ANCHOR = re.compile(r"^&[\w.-]+\s+")


@cache
def searcher(pattern: str) -> Callable[[str], re.Match[str] | None]:
    """Ignores case. Compiled on first use, as a run needs few of the recognizers' patterns."""
    return re.compile(pattern, re.IGNORECASE | re.ASCII).search


@lru_cache(maxsize=8)
def _parsed(parse: Callable[[str], Node], text: str) -> Node:
    """The project's metadata is read for its Pythons, for those that it ships, and then for the edit."""
    return parse(text)


class Source:
    """One text file. ``name`` is its path from the project's root. It is parsed only when its structure is needed."""

    def __init__(self, name: str, text: str, kind: FileKind) -> None:
        self.name, self.text, self.kind = name, text, kind
        self._words: dict[Node, Node] = {}

    def is_named(self, pattern: str) -> bool:
        """Whether the pattern is found in the path, with a slash before it."""
        return bool(searcher(pattern)(f"/{self.name}"))

    @cached_property
    def root(self) -> Node:
        """Raises ``FormatError`` for a file that is not in the format of its kind."""
        if not self.kind.parse:
            return Node(Kind.FIXED, 0, len(self.text))
        if "\r" in self.text and "\n" not in self.text:
            raise FormatError("its lines end in CR alone, not in LF or CRLF")
        return _parsed(self.kind.parse, self.text)

    @cached_property
    def lowered(self) -> str:
        return self.text.lower()

    @cached_property
    def mentions(self) -> list[Mention]:
        minors = bare_minors(self.text) if self.kind.name != "prose" else ()
        return sorted({*find_mentions(self.text), *minors}, key=lambda mention: mention.start)

    @cached_property
    def index(self) -> SeriesIndex:
        return SeriesIndex(self.text, [mention for mention in self.mentions if mention.cpython])

    @cached_property
    def index_of_others(self) -> SeriesIndex:
        """That of PyPy and other interpreters, whose items are no siblings of CPython's."""
        return SeriesIndex(self.text, [mention for mention in self.mentions if not mention.cpython])

    def index_for(self, mention: Mention) -> SeriesIndex:
        return self.index if mention.cpython else self.index_of_others

    def trail_within(self, nodes: Sequence[Node], position: int) -> Sequence[Node]:
        """The nodes that hold the position, and then the lists within the line or string that do."""
        return [*nodes, *self.words(nodes[-1]).trail(position)] if nodes[-1].is_leaf else nodes

    def line_at(self, position: int) -> int:
        return self.text.count("\n", 0, position) + 1

    def words(self, leaf: Node) -> Node:
        """The lists within a line or a string."""

        def is_item(word: Node) -> bool:
            return bool(self.index.within(word)) or self.value(word).startswith(("pypy", "pp3", "pp{"))

        if leaf not in self._words:
            self._words[leaf] = split_words(self.text, leaf.start, leaf.end, is_item)
        return self._words[leaf]

    def find(self, pattern: str) -> Iterator[tuple[str, Node]]:
        """The entries whose path, which is their keys joined by dots, matches in full."""
        matches = searcher(rf"^(?:{pattern})$")
        return ((path, entry) for path, entry in self._entries if matches(path))

    def value(self, node: Node) -> str:
        """The text of a scalar without its quotes and its anchor, and on one line."""
        node = unwrapped(node)
        if node.target and node.target.is_leaf:
            node = node.target
        text = self.text[node.start : node.end]
        if text.startswith("&"):
            text = _ANCHOR.sub("", text)
        if "\n" in text:
            text = " ".join(self.text[leaf.start : leaf.end] for _, leaf in node.leaves()) if node.children else text
            text = " ".join(text.split()).removeprefix(">-").removeprefix("|-").lstrip(">| ")
        return text.strip("'\"")

    def settings(self, node: Node, key: str = "") -> dict[str, str]:
        """A record or a row as flat pairs, with keys such as config.python and config[0]."""
        if record := entries(node):
            if merged := record.pop("<<", None):
                record = fields(resolved(merged)) | record
                record.pop("<<", None)
            parts = {f"{key}.{name}".lstrip("."): value for name, value in record.items()}
        else:
            parts = {f"{key}[{index}]": item for index, item in enumerate(items(node))}
        if not parts:
            return {key: self._spelt_out(node)}
        return {name: value for prefix, part in parts.items() for name, value in self.settings(part, prefix).items()}

    def _spelt_out(self, node: Node) -> str:
        """The value, as a whole version if it is a bare minor."""
        value = self.value(node)
        mentions = self.index.within(node) if value.isdigit() else ()
        return mentions[0].python.dotted if mentions and mentions[0].stem else value

    @cached_property
    def _entries(self) -> list[tuple[str, Node]]:
        return list(self._named_within(self.root, ""))

    def _named_within(self, node: Node, path: str) -> Iterator[tuple[str, Node]]:
        for child in node.children:
            if child.children and child.name:
                yield path + child.name, child
                yield from self._named_within(child, f"{path}{child.name}.")
            # Steps hold most of a workflow, and few of them name a version.
            elif child.children and self.text.find("3", child.start, child.end) >= 0:
                yield from self._named_within(child, path)
