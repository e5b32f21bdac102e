"""YAML, from the positions of PyYAML's events. An alias stays a leaf, which points to its anchor."""

from collections.abc import Callable
from functools import partial
from typing import Any

from wheellock.pythons.syntax.lines import parse_string
from wheellock.pythons.syntax.tree import FormatError, Kind, Node, check_depth


def parse_yaml(text: str) -> Node:
    import yaml

    builder = _Builder(text)
    handlers: dict[type, Callable[[Any], None]] = {
        yaml.ScalarEvent: builder.add_scalar,
        yaml.AliasEvent: builder.add_alias,
        yaml.SequenceStartEvent: partial(builder.begin, Kind.LIST),
        yaml.MappingStartEvent: partial(builder.begin, Kind.RECORD),
        yaml.SequenceEndEvent: builder.end,
        yaml.MappingEndEvent: builder.end,
    }
    try:
        for event in iter(getattr(yaml, "CSafeLoader", yaml.SafeLoader)(text).get_event, None):
            if handle := handlers.get(type(event)):
                handle(event)
    except yaml.YAMLError as problem:
        mark = getattr(problem, "problem_mark", None)
        cause = getattr(problem, "problem", None) or getattr(problem, "reason", problem)
        raise FormatError(f"it is not valid YAML: {cause}", mark and mark.line + 1) from None
    return builder.open[0]


class _Builder:
    """The tree of spans that a stream of events has described so far."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.open = [Node(Kind.FIXED, 0, len(text))]
        self.anchors: dict[str, Node] = {}

    def add_scalar(self, event: Any) -> None:
        start = event.start_mark.index
        source = self.text[start : event.end_mark.index].rstrip()
        if event.style or "\n" in source:
            node = parse_string(self.text, start, start + len(source))
        else:
            node = Node(Kind.NUMBER, start, start + len(source))
        self.open[-1].children.append(node)
        if event.anchor:
            self._anchor(event, node)

    def add_alias(self, event: Any) -> None:
        if event.anchor not in self.anchors:
            raise FormatError(f"the anchor {event.anchor} is missing", event.start_mark.line + 1)
        alias = Node(Kind.NUMBER, event.start_mark.index, event.end_mark.index, target=self.anchors[event.anchor])
        self.open[-1].children.append(alias)

    def begin(self, kind: Kind, event: Any) -> None:
        self.open.append(Node(kind, event.start_mark.index, event.end_mark.index))
        check_depth(len(self.open))
        if event.anchor:
            self._anchor(event, self.open[-1])

    def end(self, event: Any) -> None:
        node, in_brackets = self.open.pop(), event.end_mark.index > event.start_mark.index
        parts = node.children
        if node.kind is Kind.RECORD:
            node.children = list(map(self._entry, parts[::2], parts[1::2]))
        elif not in_brackets:
            node.children = list(map(self._dashed, [node.start, *(item.end for item in parts)], parts))
        node.end = event.end_mark.index if in_brackets else parts[-1].end
        self.open[-1].children.append(node)

    def _anchor(self, event: Any, node: Node) -> None:
        if event.anchor in self.anchors:
            raise FormatError(f"the anchor {event.anchor} is repeated", event.start_mark.line + 1)
        self.anchors[event.anchor] = node

    def _entry(self, key: Node, value: Node) -> Node:
        return Node(Kind.FIXED, key.start, value.end, [key, value], self.text[key.start : key.end].strip("'\""))

    def _dashed(self, after: int, item: Node) -> Node:
        return Node(Kind.FIXED, self.text.rfind("-", after, item.start), item.end, [item])
