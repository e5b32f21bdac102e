"""The one shape that every format is read into: nested spans of the text."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

DEEPEST = 100


class Kind(Enum):
    """The sorts of node."""

    TEXT = auto()
    NUMBER = auto()  # Text that needs quotes to stay 3.10 and not become 3.1.
    LIST = auto()
    RECORD = auto()  # Its children are told apart by their names.
    BLOCK = auto()  # Lines or statements.
    FIXED = auto()  # Parts that cannot come and go, such as a key and its value.


_LEAVES = (Kind.TEXT, Kind.NUMBER)


class Node(Struct, eq=False):
    """
    A span of the text. Between its children lie only punctuation and comments. ``name`` is a key or a callee.

    ``target`` is the node that an alias of YAML stands for.
    """

    kind: Kind
    start: int
    end: int
    children: list["Node"] = []
    name: str = ""
    separator: str = ", "
    is_tuple: bool = False
    target: "Node | None" = None

    @property
    def is_leaf(self) -> bool:
        return self.kind in _LEAVES

    @property
    def length(self) -> int:
        return self.end - self.start

    def holds(self, position: int) -> bool:
        return self.start <= position < self.end

    def index_at(self, position: int) -> int:
        """The place of the last child that starts at or before the position."""
        return bisect_right(self.children, position, key=lambda child: child.start) - 1

    def trail(self, position: int) -> list["Node"]:
        """This node and those within it that hold the position, from the outside in."""
        index = self.index_at(position)
        inner = index >= 0 and self.children[index].holds(position)
        return [self, *self.children[index].trail(position)] if inner else [self]

    def leaves(self) -> list[tuple[int, "Node"]]:
        """In order, each with the number of records that it lies in."""
        found: list[tuple[int, Node]] = []
        self._gather_leaves(found, 0)
        return found

    def _gather_leaves(self, found: list[tuple[int, "Node"]], depth: int) -> None:
        depth += self.kind is Kind.RECORD
        for child in self.children:
            if child.children:
                child._gather_leaves(found, depth)
            elif child.kind in _LEAVES:
                found.append((depth, child))


class FormatError(Exception):
    """The text is not in its format."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def spanning(kind: Kind, children: list[Node], name: str = "") -> Node:
    return Node(kind, children[0].start, children[-1].end, children, name)


def fields(item: Node) -> dict[str, Node]:
    """The values of a flat record. Nothing for any other node, such as a job, which holds further records."""
    record = item.children[0] if len(item.children) == 1 and item.kind is Kind.FIXED else item
    flat = all(entry.name and entry.children and entry.children[-1].is_leaf for entry in record.children)
    return {entry.name: entry.children[-1] for entry in record.children} if record.kind is Kind.RECORD and flat else {}


def unwrapped(node: Node) -> Node:
    """The value within a YAML document, or after the dash of an item."""
    while node.kind is Kind.FIXED and len(node.children) == 1 and not node.name:
        node = node.children[0]
    return node


def resolved(node: Node) -> Node:
    """What an alias stands for. Any other node stands for itself."""
    return unwrapped(node).target or node


def entries(node: Node | None) -> dict[str, Node]:
    """The values of a record by their keys. Nothing for any other node."""
    record = unwrapped(node) if node else None
    if not record or record.kind is not Kind.RECORD:
        return {}
    return {entry.name: entry.children[-1] for entry in record.children if entry.name and entry.children}


def items(node: Node | None) -> list[Node]:
    """The items of a list. Nothing for any other node."""
    return unwrapped(node).children if node and unwrapped(node).kind is Kind.LIST else []


def innermost_record(trail: Sequence[Node]) -> Node | None:
    return next((node for node in reversed(trail) if node.kind is Kind.RECORD), None)


def innermost_flat_record(trail: Sequence[Node]) -> Node | None:
    return next(filter(fields, reversed(trail)), None)


def innermost_fields(trail: Sequence[Node]) -> dict[str, Node]:
    record = innermost_flat_record(trail)
    return fields(record) if record else {}


def innermost_entry(trail: Sequence[Node], *keys: str) -> Node | None:
    return next((node for node in reversed(trail) if node.name in keys), None)


def outwards(trail: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """Each parent with its child, from the inside out."""
    return zip(trail[-2::-1], trail[:0:-1], strict=True)


def check_depth(depth: int) -> None:
    if depth > DEEPEST:
        raise FormatError(f"it is nested more than {DEEPEST} deep")


def line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def line_end(text: str, position: int) -> int:
    """Where the line break starts."""
    end = text.find("\n", position)
    return len(text) if end < 0 else end - (end > position and text[end - 1] == "\r")
