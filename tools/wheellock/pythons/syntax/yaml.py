"""YAML, from the positions of PyYAML's events. An alias stays a leaf, which points to its anchor."""

from typing import Any

from wheellock.pythons.syntax.lines import parse_string
from wheellock.pythons.syntax.tree import FormatError, Kind, Node, check_depth


def parse_yaml(text: str) -> Node:
    import yaml

    builder = _Builder(text)
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            builder.take(type(event).__name__, event)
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

    def take(self, kind: str, event: Any) -> None:
        start, end = event.start_mark.index, event.end_mark.index
        anchor = getattr(event, "anchor", None)
        if anchor and (kind == "AliasEvent") != (anchor in self.anchors):
            raise FormatError(f"the anchor {anchor} is missing or repeated", event.start_mark.line + 1)
        if kind in ("ScalarEvent", "AliasEvent"):
            node = self._scalar(start, end, is_plain=not getattr(event, "style", None))
            self.open[-1].children.append(node)
            if kind == "AliasEvent":
                node.target = self.anchors[event.anchor]
            elif anchor:
                self.anchors[anchor] = node
        elif kind in ("SequenceStartEvent", "MappingStartEvent"):
            self.open.append(Node(Kind.LIST if kind == "SequenceStartEvent" else Kind.RECORD, start, end))
            check_depth(len(self.open))
            if anchor:
                self.anchors[anchor] = self.open[-1]
        elif kind in ("SequenceEndEvent", "MappingEndEvent"):
            self._close(end, in_brackets=end > start)

    def _scalar(self, start: int, end: int, is_plain: bool) -> Node:
        source = self.text[start:end].rstrip()
        if is_plain and "\n" not in source:
            return Node(Kind.NUMBER, start, start + len(source))
        return parse_string(self.text, start, start + len(source))

    def _close(self, end: int, in_brackets: bool) -> None:
        node = self.open.pop()
        parts = node.children
        if node.kind is Kind.RECORD:
            node.children = [self._entry(key, value) for key, value in zip(parts[::2], parts[1::2], strict=True)]
        elif not in_brackets:
            ends = [node.start, *(item.end for item in parts)]
            node.children = [self._dashed(after, item) for after, item in zip(ends, parts, strict=False)]
        node.end = end if in_brackets else parts[-1].end
        self.open[-1].children.append(node)

    def _entry(self, key: Node, value: Node) -> Node:
        return Node(Kind.FIXED, key.start, value.end, [key, value], self.text[key.start : key.end].strip("'\""))

    def _dashed(self, after: int, item: Node) -> Node:
        return Node(Kind.FIXED, self.text.rfind("-", after, item.start), item.end, [item])
